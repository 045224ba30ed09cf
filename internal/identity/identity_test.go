package identity_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kseg/kseg/internal/identity"
	"github.com/kseg/kseg/segment/facts"
)

func TestOnlyWhatBothSidesStateCanConflict(t *testing.T) {
	b := &facts.Broker{ClusterID: "a", ID: new(int32(1)), Dirs: []facts.Dir{{
		Meta:       &facts.Meta{},
		Partitions: []facts.Partition{{Topic: "orders", State: facts.Live, TopicID: "x"}},
	}}}
	other := identity.Owner{ClusterID: "b", NodeID: new(int32(2)), Kind: identity.KRaft}
	assert.Empty(t, identity.Owner{}.Against(identity.OfDisks(b)))
	assert.Empty(t, other.Against(identity.Owner{}))
	assert.Equal(t, []identity.Conflict{
		{What: identity.ClusterID, Said: "b", Disk: "a"},
		{What: identity.NodeID, Said: "2", Disk: "1"},
		{What: identity.KindOfCluster, Said: "KRaft", Disk: "ZooKeeper"},
	}, other.Against(identity.OfDisks(b)))

	for id, want := range map[string]bool{"": false, "x": false, "y": true} {
		_, differs := identity.TopicsOn(b).Against("orders", id)
		assert.Equal(t, want, differs, id)
	}

	b.Dirs[0].Partitions = append(b.Dirs[0].Partitions, facts.Partition{Topic: facts.MetadataTopic, State: facts.Live})
	assert.Empty(t, identity.Owner{Kind: identity.KRaft}.Against(identity.OfDisks(b)), "a migrated broker")
}
