package verify

import (
	"context"

	"github.com/kseg/kseg/segment/facts"
)

// VisitPartition is [Partition] for a log that may have a finding for each of very many segments. It
// gives the findings to visit, one at a time, and leaves them out of the result.
func VisitPartition(ctx context.Context, p *facts.Partition, options Options, visit func(facts.Finding)) (*Result, error) {
	check := newChecker(options).newPartition(&Result{Partition: p})
	check.visit = visit
	if err := check.run(ctx); err != nil {
		return nil, err
	}
	return check.result, nil
}
