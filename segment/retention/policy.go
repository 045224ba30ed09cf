package retention

// Limit is a retention limit in milliseconds or bytes. The zero Limit is no limit, so that a
// forgotten field deletes nothing.
type Limit struct {
	value int64
	set   bool
}

// At returns the limit n. As in Kafka, a negative n is no limit.
func At(n int64) Limit {
	if n < 0 {
		return Limit{}
	}
	return Limit{n, true}
}

// Value returns the limit, and whether there is one.
func (l Limit) Value() (int64, bool) { return l.value, l.set }

// Policy is the settings that decide a partition's retention. Under the zero Policy nothing
// expires.
type Policy struct {
	// Delete and Compact are the two parts of cleanup.policy.
	Delete, Compact bool
	// Ms and Bytes are retention.ms and retention.bytes.
	Ms, Bytes Limit
	// CleanerOff is set if log.cleaner.enable is false. The cleaner's threads run all retention
	// on a topic whose policy has compact in it.
	CleanerOff bool
	// Tiering is nil unless the topic has remote storage enabled.
	Tiering *Tiering
	// Unresolved is set if a deciding setting has no usable value. Every verdict is then Unknown.
	Unresolved bool
	// Version selects the rules.
	Version Version
	// AtLogEnd takes the log end as the high watermark, whatever the checkpoint says.
	AtLogEnd bool
	// NegativeMs is set if the topic's own retention.ms is negative. Ms is then no limit, but before
	// Kafka 0.9 every segment has passed it.
	NegativeMs bool
	// NotAssigned is set if ZooKeeper does not assign the partition to the broker that holds it.
	NotAssigned bool
	// MarkedForDeletion is set if ZooKeeper has a request to delete the topic, and the cluster obeys those.
	MarkedForDeletion bool
}

// Abandoned reports whether the broker leaves the partition alone because it is not assigned. From
// Kafka 0.11.0.1 only what lies below the high watermark goes, and such a log is never given one.
func (p Policy) Abandoned() bool { return p.NotAssigned && p.Version.AtLeast(0, 11, 0, 1) }

// ExpiresAll reports whether the release takes the topic's negative retention.ms for a limit.
func (p Policy) ExpiresAll() bool {
	return p.NegativeMs && p.Delete && !p.Compact && !p.Version.AtLeast(0, 9)
}

// Tiering is the part of a Policy that applies to a topic with remote storage.
type Tiering struct {
	// LocalMs and LocalBytes are local.retention.ms and local.retention.bytes, with -2 already
	// replaced by the total limit.
	LocalMs, LocalBytes Limit
	// CopyDisabled is remote.log.copy.disable.
	CopyDisabled bool
	// Uploaded is the partition's highest uploaded offset, -1 for none, or nil if it is not known.
	Uploaded *int64
}

// Limits returns the time and size limits that apply to the segments on the local disk.
func (p Policy) Limits() (ms, bytes Limit) {
	tieredWithoutPolicy := p.uploads() && !p.Compact && p.Version.AtLeast(4, 2)
	switch {
	case !p.Delete && !tieredWithoutPolicy, p.Compact && !p.Version.AtLeast(0, 10, 1):
		return Limit{}, Limit{}
	case p.ExpiresAll() && !p.Ms.set:
		return At(0), p.Bytes
	case p.uploads():
		return p.Tiering.LocalMs, p.Tiering.LocalBytes
	}
	return p.Ms, p.Bytes
}

// uploads reports whether a segment must be in remote storage before it may go.
func (p Policy) uploads() bool {
	return p.Tiering != nil && (!p.Tiering.CopyDisabled || !p.Version.AtLeast(3, 9))
}
