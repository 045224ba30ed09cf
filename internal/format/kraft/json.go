package kraft

import (
	"cmp"
	"strconv"

	"github.com/kseg/kseg/internal/format/wire"
)

// AppendJSON appends the value of a metadata record as Kafka's tools print it, such as
// {"type":"TOPIC_RECORD","version":0,"data":{...}}, but with secrets hidden. On failure it returns
// dst as it was; ask [HoldsSecret] before showing the record raw.
func AppendJSON(dst, value []byte) ([]byte, error) {
	return appendJSON(dst, value, metadataTypes, HoldsSecret(value))
}

// AppendRevealedJSON is AppendJSON for a user who has asked to see the secrets.
func AppendRevealedJSON(dst, value []byte) ([]byte, error) {
	return appendJSON(dst, value, metadataTypes, false)
}

// AppendRemoteJSON is AppendJSON for a record of the remote log metadata topic.
func AppendRemoteJSON(dst, value []byte) ([]byte, error) {
	return appendJSON(dst, value, remoteTypes, false)
}

func appendJSON(dst, value []byte, types []recordType, hide bool) ([]byte, error) {
	f, err := openFrame(value)
	if err != nil {
		return dst, err
	}
	t, err := f.lookUp(types)
	if err != nil {
		return dst, err
	}
	layout := &t.layout
	if hide {
		layout = secretLayouts[f.kind]
	}
	out := append(append(dst, `{"type":"`...), t.name...)
	out = strconv.AppendInt(append(out, `","version":`...), int64(f.version), 10)
	out, err = layout.AppendJSON(append(out, `,"data":`...), &f.Reader, f.version)
	if err = cmp.Or(err, f.Finish()); err != nil {
		return dst, err
	}
	return append(out, '}'), nil
}

// Control is the layout of the value of one of KRaft's control records.
type Control struct{ layout wire.Message }

var voter = []wire.Field{wire.Int32("voterId"), wire.ID("voterDirectoryId").Since(1)}

// KRaft's control records.
var (
	LeaderChange = &Control{wire.Flexible(1, wire.Int16("version"), wire.Int32("leaderId"),
		wire.Struct("voters", voter...).List(), wire.Struct("grantingVoters", voter...).List())}
	SnapshotHeader = &Control{wire.Flexible(0, wire.Int16("version"), wire.Int64("lastContainedLogTimestamp"))}
	SnapshotFooter = &Control{wire.Flexible(0, wire.Int16("version"))}
	Version        = &Control{wire.Flexible(0, wire.Int16("version"), wire.Int16("kRaftVersion"))}
	Voters         = &Control{wire.Flexible(0, wire.Int16("version"), wire.Struct("voters",
		wire.Int32("voterId"), wire.ID("voterDirectoryId"),
		wire.Struct("endpoints", wire.Text("name"), wire.Text("host"), wire.Uint16("port")).List(),
		wire.Struct("kRaftVersionFeature", wire.Int16("minSupportedVersion"), wire.Int16("maxSupportedVersion")),
	).List())}
)

// AppendJSON appends a control record's value as Kafka's tools print it. On failure it returns dst
// as it was.
func (c *Control) AppendJSON(dst, value []byte) ([]byte, error) {
	peek, r := wire.NewReader(value), wire.NewReader(value)
	return c.layout.AppendJSON(dst, &r, peek.Int16())
}
