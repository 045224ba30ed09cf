package damagecase

// RoomBatches is the length of a [Room]'s log, in batches of one record. Its index.interval.bytes
// is 0, so that every batch but the first has an index entry.
const RoomBatches = 20

// Room is a sound log of one segment, with the least segment.index.bytes under which Kafka loads it.
type Room struct {
	// Name is also a valid topic name.
	Name string
	// Step is the milliseconds between two batches' timestamps.
	Step int64
	// Least is for the columns Clean and NoMarker.
	Least [2]int64
}

// Rooms returns a log whose time index is the longer, and one whose offset index is.
func Rooms() []Room {
	return []Room{{"rising-timestamps", 1000, [2]int64{228, 240}}, {"equal-timestamps", 0, [2]int64{152, 152}}}
}
