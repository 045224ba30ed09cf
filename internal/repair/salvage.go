package repair

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/partition"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
	"github.com/kseg/kseg/segment/verify"
)

// Salvage is a damaged segment, of which a copy keeps every sound batch at its offset.
type Salvage struct {
	Path      string         `json:"path"`
	Topic     string         `json:"topic"`
	Partition inspect.Number `json:"partition"`
	Loss
	// Output is the new .log, and List the file that has the Loss.
	Output string `json:"output,omitempty"`
	List   string `json:"list,omitempty"`
	// Install has the command that keeps the original and puts the copy in its place.
	Install []string `json:"install,omitempty"`

	folder string
	// shortens is set if the damage ends the log.
	shortens bool
}

// Loss is what the salvage of one segment leaves out.
type Loss struct {
	BaseOffset   int64 `json:"baseOffset"`
	KeptBytes    int64 `json:"keptBytes"`
	DroppedBytes int64 `json:"droppedBytes"`
	// Lost are the offsets between the sound batches around each damaged stretch.
	Lost []facts.OffsetRange `json:"lostOffsets"`
	// MendedBatches are kept with a corrected length or magic, for which their CRCs hold.
	MendedBatches int `json:"mendedBatches,omitempty"`
}

// The files that lie beside a partition's folder in the output.
const (
	listSuffix     = ".lost.json"
	originalSuffix = ".original"
)

// indexSuffixes are in the order of writing: a broker takes a segment with an .index for complete.
var indexSuffixes = []string{".txnindex", ".timeindex", ".index"}

func besideFolder(folder string, base int64, suffix string) string {
	return folder + "." + fileName(base, suffix)
}

func (p *partitionRepair) planSalvages(output, folder string) (err error) {
	for _, s := range p.result.Segments {
		i, found := p.find(s.BaseOffset)
		if len(s.Damage) == 0 || !found || s.Unreadable {
			continue
		}
		if p.damage[s.BaseOffset], err = stretchesOf(s); err != nil {
			return err
		} else if p.overflowing[s.Path] {
			continue
		}
		damage := p.damage[s.BaseOffset]
		last, active := s.Damage[len(s.Damage)-1], i == len(p.Segments)-1
		// The next start cuts off what a crash left. Only for a partition alone is that in doubt.
		unfinished := len(s.Damage) == 1 && partition.Unfinished(p.Partition, active, partition.TailOf(last.Kind))
		if unfinished && (p.Marker != facts.MarkerUnknown || output == "") {
			continue
		}
		salvage := Salvage{
			Path: s.Path, Topic: p.Topic, Partition: inspect.Number(p.Number), folder: folder,
			Loss: lossOf(&p.Segments[i], damage),
			shortens: active && last.Kind != verify.CodeZeros && last.Position+last.Bytes == p.Segments[i].Bytes &&
				damage[len(damage)-1].dropped > 0,
		}
		if output != "" {
			salvage.setOutput(output)
		}
		p.salvages = append(p.salvages, salvage)
	}
	return nil
}

func lossOf(s *facts.Segment, damage []stretch) Loss {
	loss := Loss{BaseOffset: s.BaseOffset, Lost: []facts.OffsetRange{}}
	for _, d := range damage {
		loss.MendedBatches += len(d.mended)
		if loss.DroppedBytes += d.dropped; d.lost != nil {
			loss.Lost = append(loss.Lost, *d.lost)
		}
	}
	loss.KeptBytes = s.Bytes - loss.DroppedBytes
	return loss
}

// setOutput says where the copy goes, and how to install it.
func (s *Salvage) setOutput(output string) {
	s.Output = filepath.Join(output, s.folder, fileName(s.BaseOffset, ".log"))
	s.List = filepath.Join(output, besideFolder(s.folder, s.BaseOffset, listSuffix))
	s.Install = []string{fmt.Sprintf("kseg repair %s --output %s --install --apply", text.Path(s.Path), text.Path(filepath.Dir(s.List)))}
}

// salvageFindings says what the salvage of a segment costs.
func (p *partitionRepair) salvageFindings(ctx context.Context, s *Salvage, read segment.Options) ([]facts.Finding, error) {
	if s.Output == "" || len(s.Lost) == 0 && !s.shortens {
		return nil, nil
	}
	f := facts.Finding{
		Code: finding.SalvageLosesRecords, Severity: facts.Warning, Path: s.Path, Bytes: s.DroppedBytes, DataLost: new(true),
		Message: "The salvaged copy lacks the damaged batches, so their records are lost. Consumers skip the gap.",
		Remedy:  finding.New(finding.SalvageLosesRecords, "", "").Remedy,
	}
	if len(s.Lost) > 0 {
		f.Offsets = &facts.OffsetRange{First: s.Lost[0].First, Last: s.Lost[len(s.Lost)-1].Last}
	}
	if s.shortens {
		f.Message = "The salvaged copy lacks the end of the log, so a leader gives those offsets to new records."
	}
	findings := []facts.Finding{f.In(p.Partition)}
	built, err := p.newIndexer(read).build(ctx, s.BaseOffset)
	if err != nil || len(built.openAtDamage) == 0 {
		return findings, err
	}
	open := built.openAtDamage[0]
	return append(findings, facts.Finding{
		Code: finding.SalvageMayLoseMarker, Severity: facts.Warning, Path: s.Path,
		Message: fmt.Sprintf("The transaction that producer %d began at offset %d was open where the damage lies. "+
			"If its marker was there, "+
			"read-committed consumers take it for a part of that producer's next transaction, or wait for its end.",
			open.ProducerID, open.FirstOffset),
		Remedy: "Use another replica if one is intact. Otherwise check that producer's records with kseg dump " +
			"--view committed.",
	}.In(p.Partition)), nil
}

// salvage writes the list of what is lost, the indexes and, last, the log without its damage.
func (d *destination) salvage(ctx context.Context, root *os.Root, x *indexer, s Salvage) error {
	built, err := x.build(ctx, s.BaseOffset)
	if err != nil {
		return err
	}
	log, err := root.Open(fileName(s.BaseOffset, ".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	model, err := log.Stat()
	if err != nil {
		return err
	}
	folder, err := root.Stat(".")
	if err != nil {
		return err
	}
	if err := d.makeFolder(ctx, s.folder, folder); err != nil {
		return err
	}
	damage := x.damage[s.BaseOffset]
	list, err := s.list(ctx, io.NewSectionReader(log, 0, model.Size()), soundParts(log, model.Size(), damage))
	if err != nil {
		return err
	}
	if err := d.put(ctx, besideFolder(s.folder, s.BaseOffset, listSuffix), model, bytes.NewReader(append(list, '\n'))); err != nil {
		return err
	}
	for _, suffix := range indexSuffixes {
		name := fileName(s.BaseOffset, suffix)
		// An empty transaction index is written only to take the place of the original's.
		if _, err := root.Lstat(name); err != nil && suffix == ".txnindex" && len(built.files[suffix]) == 0 {
			continue
		}
		if err := d.put(ctx, filepath.Join(s.folder, name), model, bytes.NewReader(built.files[suffix])); err != nil {
			return err
		}
	}
	return d.put(ctx, filepath.Join(s.folder, fileName(s.BaseOffset, ".log")), model, soundParts(log, model.Size(), damage))
}

// list returns the content of the file that says what is lost, and which file was salvaged.
func (s *Salvage) list(ctx context.Context, original, salvaged io.Reader) ([]byte, error) {
	originalSum, originalErr := digest(ctx, original)
	salvagedSum, salvagedErr := digest(ctx, salvaged)
	data, err := json.Marshal(salvageList{s.Loss, originalSum, salvagedSum})
	return data, cmp.Or(originalErr, salvagedErr, err)
}

func soundParts(log io.ReaderAt, size int64, damage []stretch) io.Reader {
	var parts []io.Reader
	var from int64
	for _, d := range damage {
		parts, from = append(parts, io.NewSectionReader(log, from, d.position-from)), d.position+d.bytes
		for _, b := range d.mended {
			parts = append(parts, bytes.NewReader(b.Bytes()))
		}
	}
	return io.MultiReader(append(parts, io.NewSectionReader(log, from, size-from))...)
}
