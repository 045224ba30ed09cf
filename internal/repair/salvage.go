package repair

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/kseg/kseg/internal/finding"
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
	// Install are the shell commands that keep the original and put the copy in its place.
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
}

func (p *patient) planSalvages(output, folder string) {
	for _, s := range p.result.Segments {
		i, found := p.find(s.BaseOffset)
		if len(s.Damage) == 0 || !found || p.overflows(s) {
			continue
		}
		last, active := s.Damage[len(s.Damage)-1], i == len(p.Segments)-1
		// The next start cuts off what a crash left. Only for a partition alone is that in doubt.
		unfinished := active && len(s.Damage) == 1 && (last.Kind == verify.CodeTorn || last.Kind == verify.CodeZeros)
		if unfinished && (p.Marker == facts.MarkerAbsent || p.IsMetadataLog() || p.Marker == facts.MarkerUnknown && output == "") {
			continue
		}
		salvage := Salvage{
			Path: s.Path, Topic: p.Topic, Partition: inspect.Number(p.Number), Loss: lossOf(s, p.Segments[i].Bytes), folder: folder,
			shortens: active && last.Kind != verify.CodeZeros && last.Position+last.Bytes == p.Segments[i].Bytes,
		}
		if output != "" {
			salvage.place(output)
		}
		p.salvages = append(p.salvages, salvage)
	}
}

func lossOf(s verify.Segment, size int64) Loss {
	loss := Loss{BaseOffset: s.BaseOffset, Lost: []facts.OffsetRange{}}
	for _, d := range s.Damage {
		if loss.DroppedBytes += d.Bytes; d.Offsets != nil {
			loss.Lost = append(loss.Lost, *d.Offsets)
		}
	}
	loss.KeptBytes = size - loss.DroppedBytes
	return loss
}

func (s *Salvage) listName() string { return s.folder + "." + fileName(s.BaseOffset, ".lost.json") }

// place says where the copy goes, and how to install it. The original is kept only once, so that
// the commands can be repeated.
func (s *Salvage) place(output string) {
	s.Output, s.List = filepath.Join(output, s.folder, fileName(s.BaseOffset, ".log")), filepath.Join(output, s.listName())
	original := text.Path(filepath.Join(output, s.folder+"."+fileName(s.BaseOffset, ".original")))
	s.Install = []string{fmt.Sprintf("{ test -e %[1]s || { cp -p %[2]s %[1]s.tmp && mv %[1]s.tmp %[1]s; }; } && cp -p %[3]s.* %[4]s",
		original, text.Path(s.Path), text.Path(strings.TrimSuffix(s.Output, ".log")), text.Path(filepath.Dir(s.Path)+string(filepath.Separator)))}
}

// salvageFindings says what the salvage of a segment costs.
func (p *patient) salvageFindings(ctx context.Context, s *Salvage, read segment.Options) ([]facts.Finding, error) {
	if s.Output == "" || len(s.Lost) == 0 && !s.shortens {
		return nil, nil
	}
	f := facts.Finding{
		Code: finding.SalvageLosesRecords, Severity: facts.Warning, Path: s.Path, Bytes: s.DroppedBytes, DataLost: new(true),
		Message: "The salvaged copy lacks the damaged batches, and consumers step over the gap.",
		Remedy:  "If another replica is in sync, it still has these records: let this broker fetch the partition again instead.",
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
		Message: fmt.Sprintf("The transaction that producer %d began at offset %d was open where the damage lies. If its marker was there, "+
			"read-committed consumers take it for a part of that producer's next transaction, or wait for its end.", open.ProducerID, open.FirstOffset),
		Remedy: "Prefer another replica. Otherwise check that producer's records with kseg dump --view committed.",
	}.In(p.Partition)), nil
}

// salvage writes the list of what is lost, the indexes and, last, the log without its damage.
func (d *destination) salvage(ctx context.Context, partition *os.Root, x *indexer, s Salvage) error {
	built, err := x.build(ctx, s.BaseOffset)
	if err != nil {
		return err
	}
	log, err := partition.Open(fileName(s.BaseOffset, ".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	model, err := log.Stat()
	if err != nil {
		return err
	}
	folder, err := partition.Stat(".")
	if err != nil {
		return err
	}
	if err := d.makeFolder(ctx, s.folder, folder); err != nil {
		return err
	}
	list, err := json.Marshal(s.Loss)
	if err != nil {
		return err
	}
	if err := d.put(ctx, s.listName(), model, bytes.NewReader(append(list, '\n'))); err != nil {
		return err
	}
	for _, suffix := range []string{".txnindex", ".timeindex", ".index"} {
		name := fileName(s.BaseOffset, suffix)
		// An empty transaction index is written only to take the place of the original's.
		if _, err := partition.Lstat(name); err != nil && suffix == ".txnindex" && len(built.files[suffix]) == 0 {
			continue
		}
		if err := d.put(ctx, filepath.Join(s.folder, name), model, bytes.NewReader(built.files[suffix])); err != nil {
			return err
		}
	}
	return d.put(ctx, filepath.Join(s.folder, fileName(s.BaseOffset, ".log")), model, soundParts(log, model.Size(), x.damageOf(s.BaseOffset)))
}

func soundParts(log io.ReaderAt, size int64, damage []verify.Damage) io.Reader {
	var parts []io.Reader
	var from int64
	for _, d := range damage {
		parts, from = append(parts, io.NewSectionReader(log, from, d.Position-from)), d.Position+d.Bytes
	}
	return io.MultiReader(append(parts, io.NewSectionReader(log, from, size-from))...)
}
