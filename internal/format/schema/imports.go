package schema

// A registry knows the files of google/type without a reference. These packages register them.
import (
	_ "google.golang.org/genproto/googleapis/type/calendarperiod" // see above
	_ "google.golang.org/genproto/googleapis/type/color"          // see above
	_ "google.golang.org/genproto/googleapis/type/date"           // see above
	_ "google.golang.org/genproto/googleapis/type/datetime"       // see above
	_ "google.golang.org/genproto/googleapis/type/dayofweek"      // see above
	_ "google.golang.org/genproto/googleapis/type/decimal"        // see above
	_ "google.golang.org/genproto/googleapis/type/expr"           // see above
	_ "google.golang.org/genproto/googleapis/type/fraction"       // see above
	_ "google.golang.org/genproto/googleapis/type/interval"       // see above
	_ "google.golang.org/genproto/googleapis/type/latlng"         // see above
	_ "google.golang.org/genproto/googleapis/type/money"          // see above
	_ "google.golang.org/genproto/googleapis/type/month"          // see above
	_ "google.golang.org/genproto/googleapis/type/phone_number"   // see above
	_ "google.golang.org/genproto/googleapis/type/postaladdress"  // see above
	_ "google.golang.org/genproto/googleapis/type/quaternion"     // see above
	_ "google.golang.org/genproto/googleapis/type/timeofday"      // see above
)

// decimalTextField is kseg's addition to Confluent's Decimal, in which it writes the number out.
const decimalTextField = 18999

// confluentImports describe the two files that Confluent's registry knows without a reference.
var confluentImports = map[string]string{
	"confluent/type/decimal.proto": `syntax = "proto3"; package confluent.type;
message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; string decimal = 18999; }`,

	"confluent/meta.proto": `syntax = "proto3"; package confluent; import "google/protobuf/descriptor.proto";
message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3; }
extend google.protobuf.FileOptions { Meta file_meta = 1088; }
extend google.protobuf.MessageOptions { Meta message_meta = 1088; }
extend google.protobuf.FieldOptions { Meta field_meta = 1088; }
extend google.protobuf.EnumOptions { Meta enum_meta = 1088; }
extend google.protobuf.EnumValueOptions { Meta enum_value_meta = 1088; }`,
}
