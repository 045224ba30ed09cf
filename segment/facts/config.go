package facts

// Config is what one settings file said. It holds no secrets.
type Config struct {
	Path string
}
