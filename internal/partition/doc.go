// Package partition holds the rules of one partition directory: which files make up its log, when
// the end of a segment may be torn, where offsets are missing, how records are read across
// segments, and what its producers and transactions are.
package partition
