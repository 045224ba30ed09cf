package repair

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/model"
	"github.com/kseg/kseg/internal/outfile"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/inspect"
)

// salvageList is the file that a salvage leaves beside its copy of a segment.
type salvageList struct {
	Loss
	// OriginalSHA256 is the digest of the damaged .log, and SalvagedSHA256 that of the copy.
	OriginalSHA256 string `json:"originalSha256"`
	SalvagedSHA256 string `json:"salvagedSha256"`
}

// InstallReport says which salvaged segments take the place of the damaged ones.
type InstallReport struct {
	Applied   bool           `json:"applied"`
	Output    string         `json:"output"`
	Installed []Installation `json:"installed"`
	// Running are the directories that a broker is using.
	Running []string `json:"running"`
	// Obstacle, in a dry run, says why the segments cannot be installed.
	Obstacle string `json:"obstacle,omitempty"`
	// Command installs them. The caller fills it in, since it knows how it was called.
	Command string `json:"command,omitempty"`
}

// Installation is one salvaged segment.
type Installation struct {
	Path      string         `json:"path"`
	Topic     string         `json:"topic"`
	Partition inspect.Number `json:"partition"`
	Loss
	// Original is where the damaged .log is kept.
	Original string `json:"original"`
	// Already is set if the copy is in place, from an earlier run.
	Already bool `json:"alreadyInstalled"`

	replica *model.Replica
	folder  string
	// grown is set if a broker has appended to the copy, so that its indexes are the broker's.
	grown bool
}

// Install plans and, if the session is to apply, replaces damaged segments with the copies that
// [Session.Repair] wrote to options.Output. It replaces no file but the very one that was salvaged.
func (s *Session) Install(ctx context.Context, options Options) (*InstallReport, error) {
	m, err := s.modelOfFiles(options.Options)
	if err != nil {
		return nil, err
	}
	report := &InstallReport{Output: options.Output, Running: s.running()}
	backups := backupsOf(m)
	for _, r := range m.Replicas() {
		if backups[r.Dir] != nil {
			continue
		}
		if err := report.addSalvaged(ctx, r, s.folderOf(r.Broker, r.Partition)); err != nil {
			return nil, refusal("%w", err)
		}
	}
	if len(report.Installed) == 0 {
		return nil, refusal("%s holds no salvaged copy of these segments; write one first, without --install", options.Output)
	}
	if report.Obstacle = report.whyNoRoom(); !s.apply {
		return report, nil
	} else if report.Obstacle != "" {
		return nil, refusal("%s", report.Obstacle)
	}
	from, err := s.openDestination(options.Output)
	if err != nil {
		return nil, err
	}
	defer from.root.Close()
	for _, x := range report.Installed {
		if err := from.install(ctx, x); err != nil {
			return nil, fmt.Errorf("%s: %w\nNothing is lost, and you can run the same command again to finish",
				x.Path, err)
		}
	}
	report.Applied = true
	return report, nil
}

func (r *InstallReport) addSalvaged(ctx context.Context, replica *model.Replica, folder string) error {
	if !vfs.IsDir(nil, filepath.Join(r.Output, folder)) {
		return nil
	}
	for _, segment := range replica.Segments {
		base := segment.BaseOffset
		if !replica.Asked(base) {
			continue
		}
		listPath := filepath.Join(r.Output, besideFolder(folder, base, listSuffix))
		data, err := vfs.ReadFile(nil, listPath, limits.CheckpointBytes)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var list salvageList
		if err != nil || json.Unmarshal(data, &list) != nil || list.OriginalSHA256 == "" || list.BaseOffset != base {
			return fmt.Errorf("%s does not tell which file was salvaged; salvage it again, into an empty directory", listPath)
		}
		x := Installation{
			Path: replica.File(base, ".log"), Topic: replica.Topic, Partition: inspect.Number(replica.Number), Loss: list.Loss,
			Original: filepath.Join(r.Output, besideFolder(folder, base, originalSuffix)), replica: replica, folder: folder,
		}
		if err := x.check(ctx, list, filepath.Join(r.Output, folder, fileName(base, ".log"))); err != nil {
			return err
		}
		r.Installed = append(r.Installed, x)
	}
	return nil
}

// check compares the segment and its salvaged copy with the digests in the list.
func (x *Installation) check(ctx context.Context, list salvageList, copied string) error {
	root, err := openPartition(x.replica.Dir, x.replica.Partition)
	if err != nil {
		return fmt.Errorf("%s: %w", x.replica.Path, err)
	}
	defer root.Close()
	info, err := root.Lstat(filepath.Base(x.Path))
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s: %w", x.Path, errLinked)
	case partition.Swapping(x.replica.Partition):
		return fmt.Errorf("%s: a .swap file is about to replace segments; see kseg verify first", x.replica.Path)
	}
	if !startsWith(ctx, copied, x.KeptBytes, list.SalvagedSHA256) {
		return fmt.Errorf("%s is not as kseg wrote it; salvage the segment again, into an empty directory", copied)
	}
	if size := x.KeptBytes + x.DroppedBytes; info.Size() == size && startsWith(ctx, x.Path, size, list.OriginalSHA256) {
		return nil
	}
	x.Already = vfs.IsRegular(nil, x.Original) && startsWith(ctx, x.Path, x.KeptBytes, list.SalvagedSHA256)
	if x.grown = info.Size() > x.KeptBytes; x.Already {
		return nil
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return fmt.Errorf("%s is not the file that was salvaged: a broker has changed it since, or it is another replica's. "+
		"If kseg verify still finds damage, salvage it again, into an empty directory", x.Path)
}

// startsWith reports whether the first bytes of a file have a digest.
func startsWith(ctx context.Context, path string, size int64, want string) bool {
	f, err := vfs.Open(nil, path)
	if err != nil {
		return false
	}
	defer vfs.Close(f)
	got, err := digest(ctx, io.LimitReader(f, size))
	return err == nil && got == want
}

func digest(ctx context.Context, content io.Reader) (string, error) {
	sum := sha256.New()
	_, err := io.Copy(sum, interruptible{ctx, content})
	return hex.EncodeToString(sum.Sum(nil)), err
}

func (r *InstallReport) whyNoRoom() string {
	var originals int64
	for _, x := range r.Installed {
		if x.Already {
			continue
		}
		if why := whyUnwritable(x.replica.Path, inBlocks(x.KeptBytes)); why != "" {
			return why
		}
		if !vfs.IsRegular(nil, x.Original) {
			originals += inBlocks(x.KeptBytes + x.DroppedBytes)
		}
	}
	if originals == 0 {
		return ""
	}
	return whyUnwritable(r.Output, originals)
}

// install keeps the damaged log, and renames the copy and then its indexes into place.
func (d *destination) install(ctx context.Context, x Installation) error {
	if x.Already && x.grown {
		return nil
	}
	partition, err := openPartition(x.replica.Dir, x.replica.Partition)
	if err != nil {
		return err
	}
	defer partition.Close()
	if !x.Already {
		if err := d.installLog(ctx, partition, x); err != nil {
			return err
		}
	}
	for _, suffix := range indexSuffixes {
		name := fileName(x.BaseOffset, suffix)
		content, err := d.root.ReadFile(filepath.Join(x.folder, name))
		if errors.Is(err, fs.ErrNotExist) && suffix == ".txnindex" {
			continue
		} else if err != nil {
			return err
		}
		if err := d.replaceIndex(ctx, partition, x.BaseOffset, name, content); err != nil {
			return err
		}
	}
	return nil
}

func (d *destination) installLog(ctx context.Context, partition *os.Root, x Installation) error {
	name := fileName(x.BaseOffset, ".log")
	damaged, err := partition.Open(name)
	if err != nil {
		return err
	}
	defer damaged.Close()
	info, err := damaged.Stat()
	if err != nil {
		return err
	}
	if err := d.put(ctx, besideFolder(x.folder, x.BaseOffset, originalSuffix), info, damaged); err != nil {
		return err
	}
	salvaged, err := d.root.Open(filepath.Join(x.folder, name))
	if err != nil {
		return err
	}
	defer salvaged.Close()
	err = outfile.WriteIn(partition, name, outfile.Like(info), func(w io.Writer) error {
		if _, err := io.CopyN(w, interruptible{ctx, salvaged}, x.KeptBytes); err != nil {
			return err
		}
		// An empty offset index is right for both logs. Without any, a broker would recover the
		// damaged one, and cut off all that follows the damage.
		if err := d.replaceIndex(ctx, partition, x.BaseOffset, fileName(x.BaseOffset, ".index"), nil); err != nil {
			return err
		}
		return d.step(ctx, "finish", partition, name)
	})
	if err != nil {
		return err
	}
	return partition.Chtimes(name, info.ModTime(), info.ModTime())
}

func (s *Session) replaceIndex(ctx context.Context, partition *os.Root, base int64, name string, content []byte) error {
	options, err := attributesFor(partition, name, base)
	if err != nil {
		return err
	}
	return s.write(ctx, partition, name, options, bytes.NewReader(content))
}
