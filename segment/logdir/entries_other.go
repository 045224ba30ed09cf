//go:build !linux

package logdir

// entries returns the names and types of the directory's entries, in no order.
func (f *folder) entries() ([]listedFile, error) {
	entries, err := f.file.ReadDir(-1)
	files := make([]listedFile, len(entries))
	for i, entry := range entries {
		files[i] = listedFile{name: entry.Name(), mode: entry.Type()}
	}
	return files, err
}
