// Package zktest writes ZooKeeper's files, for tests of trees and damage that are hard to get from a
// real server.
package zktest

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Server is a ZooKeeper that starts empty. It checks nothing, and needs no parent for a node.
type Server struct {
	// Zxid is that of the last transaction. Time is that of the next, and rises by a second with each.
	Zxid, Time int64
	// Files are the snapshots and the logs so far, by name.
	Files map[string][]byte

	nodes map[string]node
	log   string
}

type node struct {
	data              string
	zxid, time, owner int64
}

// New returns a server whose first transaction has the given time.
func New(time int64) *Server {
	return &Server{Time: time, Files: map[string][]byte{}, nodes: map[string]node{}}
}

func fields(values ...any) (b []byte) {
	for _, value := range values {
		switch value := value.(type) {
		case string:
			b = append(append(b, fields(len(value))...), value...)
		case int:
			b = binary.BigEndian.AppendUint32(b, uint32(value)) //nolint:gosec // it may be negative
		case int64:
			b = binary.BigEndian.AppendUint64(b, uint64(value)) //nolint:gosec // it may be negative
		case []byte:
			b = append(b, value...)
		}
	}
	return b
}

// Append logs a transaction of any type. Its fields are strings, ints for int32, int64s and raw bytes.
func (s *Server) Append(session int64, kind int, values ...any) {
	s.Zxid++
	if s.log == "" {
		s.log = fmt.Sprintf("log.%x", s.Zxid)
		s.Files[s.log] = fields([]byte("ZKLG"), 2, int64(0))
	}
	body := append(fields(session, 0, s.Zxid, s.Time, kind), fields(values...)...)
	s.Files[s.log] = append(s.Files[s.log], fields(int64(adler32.Checksum(body)), string(body), []byte("B"))...)
	s.Time += 1000
}

// Put creates a node, or sets its data.
func (s *Server) Put(path, data string) { s.PutEphemeral(0, path, data) }

// PutEphemeral is [Server.Put] for a node that a session owns.
func (s *Server) PutEphemeral(session int64, path, data string) {
	_, exists := s.nodes[path]
	s.nodes[path] = node{data, s.Zxid + 1, s.Time, session}
	if exists {
		s.Append(session, 5, path, data, 1)
	} else {
		//nolint:gosec // 0 or 1
		s.Append(session, 1, path, data, 1, 31, "digest", "kafka:password-hash", []byte{byte(min(session, 1))}, 1)
	}
}

// Delete removes a node.
func (s *Server) Delete(path string) {
	delete(s.nodes, path)
	s.Append(0, 2, path)
}

// Close ends a session.
func (s *Server) Close(session int64) {
	maps.DeleteFunc(s.nodes, func(_ string, n node) bool { return n.owner == session })
	s.Append(session, -11)
}

// Snapshot saves the tree, begins a new log, and returns the snapshot's name.
func (s *Server) Snapshot() string {
	b := fields([]byte("ZKSN"), 2, int64(-1), 1, int64(7), 30000, 1, int64(1), 1, 31, "digest", "kafka:password-hash")
	for _, path := range slices.Sorted(maps.Keys(s.nodes)) {
		n := s.nodes[path]
		b = append(b, fields(path, n.data, int64(1), n.zxid, n.zxid, n.time, n.time, 0, 0, 0, n.owner, n.zxid)...)
	}
	b = append(b, fields("/")...)
	name := fmt.Sprintf("snapshot.%x", s.Zxid)
	s.Files[name], s.log = append(b, fields(int64(adler32.Checksum(b)), "/")...), ""
	return name
}

// Save puts the files into dataDir/version-2.
func (s *Server) Save(dataDir string) error {
	err := os.MkdirAll(filepath.Join(dataDir, "version-2"), 0o755)
	for name, content := range s.Files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dataDir, "version-2", name), content, 0o644))
	}
	return err
}
