package archive

import (
	"container/list"
	"io"
	"slices"
	"sort"
	"sync"
)

const (
	// chunkBytes is the unit in which a file is decompressed again.
	chunkBytes = 256 << 10
	// The reach starts at leastReach, and doubles up to doublings times.
	leastReach, doublings = 4 << 20, 5
	// parkedCursors is how many decoders are kept where they stopped.
	parkedCursors = 8
)

// stream is compressed bytes that hold files.
type stream struct {
	entries []*Entry // by start
	// entrance, if set, returns the last position up to pos from which the stream can be opened.
	entrance func(pos int64) int64
	open     func(entrance int64) (io.Reader, error)
}

// cursor is a decoder within a stream.
type cursor struct {
	stream *stream
	r      io.Reader
	pos    int64
	buffer []byte
}

// rereader decompresses files again. They lie in any order and are read in Kafka's, so on the way
// to one it keeps those that will be wanted soon. How far it looks ahead, its reach, grows with the
// bytes that it has had to pass over.
type rereader struct {
	mu     sync.Mutex
	parked []*cursor
	chunks map[chunkKey]*list.Element
	recent list.List // of cachedChunk, the newest first
	// held counts the bytes of the chunks, and total those of all files.
	held, total, skipped int64
	ranked               sync.Once
	root                 *Entry
}

type chunkKey struct {
	entry *Entry
	at    int64
}

type cachedChunk struct {
	chunkKey
	piece piece
}

// chunk returns the chunk of e that starts at a position. The caller's cursor is its own until it
// parks it, so that several readers do not send each other back.
func (r *rereader) chunk(own **cursor, e *Entry, at int64) (piece, error) {
	r.ranked.Do(func() { r.total, r.chunks = r.root.rankFrom(0), map[chunkKey]*list.Element{} })
	wanted := chunkKey{e, at}
	if p, ok := r.cached(wanted); ok {
		return p, nil
	}
	r.park(*own)
	*own = nil
	c, err := r.cursorBefore(e.stream, e.start+at)
	if err == nil {
		err = r.approach(c, wanted)
	}
	if err != nil {
		return piece{}, err
	}
	p, err := r.load(c, wanted)
	if err == nil {
		*own = c
	}
	return p, err
}

func (r *rereader) cached(key chunkKey) (piece, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	element := r.chunks[key]
	if element == nil {
		return piece{}, false
	}
	r.recent.MoveToFront(element)
	return element.Value.(cachedChunk).piece, true
}

func (r *rereader) park(c *cursor) {
	if c == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.parked = append(r.parked, c); len(r.parked) > parkedCursors {
		r.parked = slices.Delete(r.parked, 0, 1)
	}
}

// cursorBefore returns the cursor with the shortest way to a position.
func (r *rereader) cursorBefore(s *stream, pos int64) (*cursor, error) {
	var entrance int64
	if s.entrance != nil {
		entrance = s.entrance(pos)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	best := -1
	for i, c := range r.parked {
		if c.stream == s && entrance <= c.pos && c.pos <= pos && (best < 0 || c.pos > r.parked[best].pos) {
			best = i
		}
	}
	if best >= 0 {
		c := r.parked[best]
		r.parked = slices.Delete(r.parked, best, best+1)
		return c, nil
	}
	opened, err := s.open(entrance)
	return &cursor{stream: s, r: opened, pos: entrance, buffer: make([]byte, chunkBytes)}, err
}

// reach needs the lock.
func (r *rereader) reach() int64 { return leastReach << min(r.skipped/(r.total+1), doublings) }

// approach loads the chunks that lie on the way to the wanted one, and are within reach of it.
func (r *rereader) approach(c *cursor, wanted chunkKey) error {
	r.mu.Lock()
	reach, rank, end := r.reach(), wanted.entry.rank+wanted.at, wanted.entry.start+wanted.at
	r.skipped += end - c.pos
	r.mu.Unlock()
	entries := c.stream.entries
	first := sort.Search(len(entries), func(i int) bool { return entries[i].start+entries[i].stored > c.pos })
	for _, e := range entries[first:] {
		if e.start >= end {
			break
		}
		from := max(0, c.pos-e.start, rank-reach/4-e.rank)
		to := min(e.stored-e.lost, end-e.start, rank+reach-e.rank)
		for at := (from + chunkBytes - 1) / chunkBytes * chunkBytes; at < to && !e.Held(); at += chunkBytes {
			if _, ok := r.cached(chunkKey{e, at}); ok {
				continue
			}
			if _, err := r.load(c, chunkKey{e, at}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *rereader) load(c *cursor, key chunkKey) (piece, error) {
	e := key.entry
	for start := e.start + key.at; c.pos < start; {
		if _, err := c.read(start - c.pos); err != nil {
			return piece{}, err
		}
	}
	data, err := c.read(e.stored - e.lost - key.at)
	if err != nil {
		return piece{}, err
	}
	p := newPiece(key.at, data)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.chunks[key] == nil {
		r.chunks[key], r.held = r.recent.PushFront(cachedChunk{key, p}), r.held+int64(len(p.data))
	}
	for r.held > 2*r.reach() {
		oldest := r.recent.Remove(r.recent.Back()).(cachedChunk)
		delete(r.chunks, oldest.chunkKey)
		r.held -= int64(len(oldest.piece.data))
	}
	return p, nil
}

// read returns the next n bytes, or a chunk's worth of them.
func (c *cursor) read(n int64) ([]byte, error) {
	data := c.buffer[:min(n, chunkBytes)]
	c.pos += int64(len(data))
	_, err := io.ReadFull(c.r, data)
	return data, err
}
