//go:build !linux

package vfs

func (d *Dir) diskEntries() ([]Entry, error) { return entriesOf(d.file.ReadDir(-1)) }
