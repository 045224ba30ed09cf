package forecast

import (
	"cmp"
	"slices"

	"github.com/kseg/kseg/internal/model"
)

// DefaultHeadroom is the percentage of a disk that is kept free unless another is asked for.
const DefaultHeadroom = 20

// Recommendation is the retention.bytes that makes a disk's partitions fit.
type Recommendation struct {
	ReserveBytes               int64
	HeadroomPercent            float64
	BudgetBytes                int64
	Partitions                 int
	RetentionBytes, ExtraBytes int64
	LimitedBy                  string
}

// Recommend shares each disk's budget among its partitions, evenly and by traffic. A limit holds for
// a topic on every disk of its cluster, so the tightest disk decides for all.
func Recommend(outlooks []Outlook, reserve int64, headroom float64) {
	type clusterTopic struct{ cluster, topic string }
	tightest, limits := map[string]*Outlook{}, map[clusterTopic]int64{}
	for i := range outlooks {
		f := &outlooks[i]
		if f.recommend(reserve, headroom); f.Recommendation == nil {
			continue
		}
		cluster := f.Broker.ClusterID
		if other := tightest[cluster]; other == nil || f.Recommendation.RetentionBytes < other.Recommendation.RetentionBytes {
			tightest[cluster] = f
		}
		for _, t := range f.Topics {
			if key := (clusterTopic{cluster, t.Topic}); t.RetentionBytes > 0 {
				limits[key] = min(cmp.Or(limits[key], t.RetentionBytes), t.RetentionBytes)
			}
		}
	}
	for _, f := range outlooks {
		for i := range f.Topics {
			f.Topics[i].RetentionBytes = limits[clusterTopic{f.Broker.ClusterID, f.Topics[i].Topic}]
		}
		if r, by := f.Recommendation, tightest[f.Broker.ClusterID]; r != nil && by.Recommendation.RetentionBytes < r.RetentionBytes {
			r.RetentionBytes, r.LimitedBy = by.Recommendation.RetentionBytes, by.Name()
		}
	}
}

func (f *Outlook) recommend(reserve int64, headroom float64) {
	r := &Recommendation{ReserveBytes: reserve, HeadroomPercent: headroom, ExtraBytes: f.UsedBytes}
	traffic, total := map[string]float64{}, 0.0
	for _, p := range f.projections {
		if !p.input.Protected && p.Policy.Delete { // so retention.bytes is a safe way to bound it
			r.Partitions, r.ExtraBytes = r.Partitions+1, r.ExtraBytes-p.Bytes()+p.input.TypicalSegment()
			traffic[p.Topic], total = traffic[p.Topic]+p.input.Traffic.PerDay, total+p.input.Traffic.PerDay
		}
	}
	if r.Partitions == 0 || !f.Measured() {
		return
	}
	r.BudgetBytes = Budget(f.Capacity, reserve, headroom)
	r.RetentionBytes, f.Recommendation = r.BudgetBytes/int64(r.Partitions), r
	for i := range f.Topics {
		if t := &f.Topics[i]; traffic[t.Topic] > 0 {
			t.RetentionBytes = int64(float64(r.BudgetBytes) * traffic[t.Topic] / total / float64(t.Partitions))
		}
	}
}

// Need is the disk that keeps some days of the traffic that was seen.
type Need struct {
	Days, HeadroomPercent float64
	BytesPerDay, Bytes    int64
	ReplicationFactors    []int
	Assumed               bool
}

// NeedOf counts each partition once, with the given replication factor or, if that is 0, its own.
func NeedOf(m *model.Model, outlooks []Outlook, days, headroom float64, factor int) *Need {
	n, seen := &Need{Days: days, HeadroomPercent: headroom, ReplicationFactors: []int{}}, map[string]bool{}
	for _, f := range outlooks {
		for _, p := range f.projections {
			key, replicas := p.Broker.ClusterID+"/"+p.Name(), factor
			if p.input.Traffic.PerDay == 0 || seen[key] {
				continue
			}
			if layout := m.Listing(p.Broker).Find(p.Topic); replicas == 0 && layout != nil {
				replicas = int(layout.ReplicationFactor)
			}
			if replicas == 0 {
				replicas, n.Assumed = int(p.Settings.Int("default.replication.factor")), true
			}
			seen[key], n.BytesPerDay = true, n.BytesPerDay+int64(p.input.Traffic.PerDay)
			n.Bytes += DiskFor(p.input, days, replicas, headroom)
			if i, found := slices.BinarySearch(n.ReplicationFactors, replicas); !found {
				n.ReplicationFactors = slices.Insert(n.ReplicationFactors, i, replicas)
			}
		}
	}
	return n
}
