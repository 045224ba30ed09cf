package limits

const (
	// ConfigYAMLBytes bounds a settings file in YAML or JSON, whose tree takes tens of times
	// the memory of its text. It holds over 20,000 KafkaTopic resources as kubectl prints them.
	ConfigYAMLBytes = 32 << 20

	// ConfigValueBytes bounds one setting's value. A KRaft cluster stores none above 32 KiB.
	ConfigValueBytes = 1 << 20

	// ConfigFindings bounds the warnings, and apart from them the errors, kept for one settings file.
	ConfigFindings = 100
)
