package finding

import "github.com/kseg/kseg/segment/facts"

// SchemaNotDecoded is about Avro, Protobuf and JSON Schema.
var SchemaNotDecoded = reading.declare("schema-not-decoded", facts.Info,
	"Keys or values name a schema that is missing or does not fit them, so they are shown and searched as bytes.",
	"Give --schemas the log directory of a broker that has _schemas, the JSON of the registry's /schemas, or .avsc and "+
		".proto files. If they are plain binary data, add --decoder none.")
