package verify

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sort"

	"github.com/kseg/kseg/internal/format/statefile"
	"github.com/kseg/kseg/internal/limits"
	"github.com/kseg/kseg/internal/vfs"
	"github.com/kseg/kseg/segment/facts"
)

// epochRun is consecutive batches with one leader epoch.
type epochRun struct {
	epoch       int32
	position    int64
	first, last int64
}

// epochCheck is the checkpoint's entries, and the highest epoch of the batches so far.
type epochCheck struct {
	recorded []facts.Epoch
	highest  int32
}

// checkEpochs compares the batches' leader epochs with each other and with the checkpoint. No CRC
// covers either. It reports the first disagreement in the segment.
func (p *partitionCheck) checkEpochs(s *scan) {
	reported := false
	for _, run := range s.epochs {
		problem := p.contradiction(p.epochs.recorded, run)
		if problem == "" && run.epoch != -1 && run.epoch < p.epochs.highest {
			problem = fmt.Sprintf("earlier batches have %d", p.epochs.highest)
		}
		if problem != "" && !reported {
			p.reportEpoch(s, run, problem)
			reported = true
		}
		if problem == "" && run.epoch > p.epochs.highest {
			p.epochs.highest = run.epoch
			p.result.Epochs = append(p.result.Epochs, facts.Epoch{Epoch: run.epoch, StartOffset: run.first})
		}
	}
}

func (p *partitionCheck) contradiction(recorded []facts.Epoch, run epochRun) string {
	if run.epoch < -1 {
		return "no epoch is below -1"
	}
	for _, offset := range []int64{run.first, run.last} {
		i := sort.Search(len(recorded), func(i int) bool { return recorded[i].StartOffset > offset }) - 1
		if i < 0 || run.epoch == -1 || recorded[i].Epoch == run.epoch {
			continue
		}
		// The checkpoint of a broker that was not stopped may lack the newest epochs.
		if p.clean() || run.epoch < recorded[len(recorded)-1].Epoch {
			return fmt.Sprintf("%s has %d for offset %d", statefile.EpochsFile, recorded[i].Epoch, offset)
		}
	}
	return ""
}

func (p *partitionCheck) reportEpoch(s *scan, run epochRun, problem string) {
	p.report(facts.Finding{
		Code: CodeEpoch, Severity: facts.Warning, Path: s.log, Position: new(run.position),
		Offsets: span(run.first, run.last+1), DataLost: new(false),
		Message: fmt.Sprintf("The leader epoch here is %d, but %s. "+
			"The records are intact, but replicas and consumers go by epochs to decide where to truncate.", run.epoch, problem),
		Remedy: "Run kseg replicas to compare the partition with another replica.",
	})
}

// readEpochs returns the checkpoint's entries, or nil if it has none that can be used.
func (p *partitionCheck) readEpochs() []facts.Epoch {
	path := filepath.Join(p.Path, statefile.EpochsFile)
	data, err := vfs.ReadFile(p.FS, path, limits.CheckpointBytes)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			p.unreadable(path, err)
		}
		return nil
	}
	f := adviseRebuild(facts.Finding{Code: CodeEpochs, Severity: facts.Error, Path: path, DataLost: new(false)}, p.Partition)
	epochs, err := statefile.ParseEpochs(data)
	if err != nil {
		p.log.addMalformed(statefile.EpochsFile)
	} else if err = checkEpochOrder(epochs); err != nil {
		f.Severity = facts.Warning
	} else {
		return epochs
	}
	if p.result.EpochsMalformed, f.Message = true, sentence(err.Error()); p.Only == nil {
		p.report(f)
	}
	return nil
}

func checkEpochOrder(epochs []facts.Epoch) error {
	for i := 1; i < len(epochs); i++ {
		if before, e := epochs[i-1], epochs[i]; e.Epoch <= before.Epoch || e.StartOffset < before.StartOffset {
			return fmt.Errorf("line %d: epoch %d at offset %d follows epoch %d at offset %d",
				i+3, e.Epoch, e.StartOffset, before.Epoch, before.StartOffset)
		}
	}
	return nil
}
