package balance

import "slices"

// spreadLeaders reorders replicas, which copies nothing, until no broker is the preferred leader of
// more partitions than the most before the plan, or of fewer than the fewest. A new broker counts
// as one that had its even part.
func (c *cluster) spreadLeaders() {
	partitions, before := c.sortedPartitions(), map[*broker]int{}
	s := spreader{led: map[*broker][]*partition{}}
	for _, p := range partitions {
		leader := p.replicas[0].to.broker
		before[p.assigned[0].from.broker]++
		leader.leads++
		s.led[leader] = append(s.led[leader], p)
	}
	brokers := slices.DeleteFunc(c.sortedBrokers(), func(b *broker) bool {
		return b.removed || b.down || len(b.disks) == 0 && before[b] == 0
	})
	if len(brokers) == 0 {
		return
	}
	fewest, most := len(partitions)/len(brokers), (len(partitions)+len(brokers)-1)/len(brokers)
	for _, b := range brokers {
		for _, d := range b.disks {
			s.fullest = max(s.fullest, d.before)
		}
		if most = max(most, before[b]); !b.added {
			fewest = min(fewest, before[b])
		}
	}
	for _, b := range brokers {
		wants := func(other *broker) bool { return other.leads < most }
		for more := true; more && b.leads > most; {
			more = s.shift([]*broker{b}, wants) || s.moveOnlyReplica(b, brokers, wants)
		}
		b.overworked = b.leads > most
	}
	for _, b := range brokers {
		for b.leads < fewest {
			spare := slices.DeleteFunc(slices.Clone(brokers), func(other *broker) bool { return other.leads <= fewest })
			slices.SortStableFunc(spare, func(x, y *broker) int { return y.leads - x.leads })
			wants := func(other *broker) bool { return other == b }
			moves := func(giver *broker) bool { return s.moveOnlyReplica(giver, brokers, wants) }
			if !s.shift(spare, wants) && !slices.ContainsFunc(spare, moves) {
				break
			}
		}
	}
}

type spreader struct {
	// led has the partitions of which each broker is the preferred leader.
	led map[*broker][]*partition
	// fullest is the most bytes that a disk held before the plan.
	fullest int64
}

// shift passes one leadership from one of the givers to a broker that wants it, along the shortest
// chain of partitions. It tries those that are in the plan anyway first.
func (s spreader) shift(givers []*broker, wants func(*broker) bool) bool {
	for _, onlyChanged := range []bool{true, false} {
		if taker, via := s.search(givers, wants, onlyChanged); taker != nil {
			for b := taker; via[b] != nil; {
				b = s.promote(via[b])
			}
			return true
		}
	}
	return false
}

// search returns the broker that it reached, and for each on the way the replica that is to lead there.
func (s spreader) search(givers []*broker, wants func(*broker) bool, onlyChanged bool) (*broker, map[*broker]*replica) {
	via, queue := map[*broker]*replica{}, slices.Clone(givers)
	for _, b := range givers {
		via[b] = nil
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, p := range s.led[queue[0]] {
			if !p.changed() && (onlyChanged || p.guessed) || !p.reorderable() {
				continue
			}
			for _, r := range p.replicas[1:] {
				if _, seen := via[r.to.broker]; seen || r.lags && !r.moved() {
					continue
				}
				if via[r.to.broker] = r; wants(r.to.broker) {
					return r.to.broker, via
				}
				queue = append(queue, r.to.broker)
			}
		}
	}
	return nil, nil
}

func (p *partition) reorderable() bool {
	return p.pinned == "" && !slices.ContainsFunc(p.replicas, func(r *replica) bool {
		return r.to.broker.down || r.to.broker.removed
	})
}

// promote makes a replica the preferred leader, and returns the broker that was.
func (s spreader) promote(r *replica) *broker {
	p := r.partition
	old, i := p.replicas[0].to.broker, slices.Index(p.replicas, r)
	p.replicas[0], p.replicas[i] = r, p.replicas[0]
	s.handOver(p, old)
	return old
}

// moveOnlyReplica passes on a partition that has no follower to lead in its place. It takes the
// smallest, and only if the disks stay even.
func (s spreader) moveOnlyReplica(giver *broker, brokers []*broker, wants func(*broker) bool) bool {
	var smallest *replica
	for _, p := range s.led[giver] {
		if r := p.replicas[0]; len(p.replicas) == 1 && p.reorderable() && (smallest == nil || r.bytes < smallest.bytes) {
			smallest = r
		}
	}
	for _, b := range brokers {
		for _, d := range b.disks {
			if smallest != nil && wants(b) && d.takes() && smallest.mayGo(d) &&
				d.excess()+smallest.bytes <= d.share/tolerance && d.bytes+smallest.bytes <= s.fullest {
				smallest.moveTo(d)
				s.handOver(smallest.partition, giver)
				return true
			}
		}
	}
	return false
}

func (s spreader) handOver(p *partition, old *broker) {
	leader, at := p.replicas[0].to.broker, slices.Index(s.led[old], p)
	s.led[old], s.led[leader] = slices.Delete(s.led[old], at, at+1), append(s.led[leader], p)
	old.leads--
	leader.leads++
}
