//go:build !linux

package compaction

func adviseHugePages([]slot) {}
