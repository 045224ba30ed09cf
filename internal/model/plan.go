package model

import (
	"sync"

	"github.com/kseg/kseg/segment/retention"
)

var plans = sync.Pool{New: func() any { return new(retention.Result) }}

// FromPlan returns what fn makes of r's verdicts, whose memory is used again afterwards. Over a
// fleet, [Replica.Plan] leaves more garbage than there are facts.
func FromPlan[T any](r *Replica, fn func(retention.Result) T) T {
	plan, _ := plans.Get().(*retention.Result)
	defer plans.Put(plan)
	plan.Replan(r.Partition, r.Policy, r.Now)
	return fn(*plan)
}
