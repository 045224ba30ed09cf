package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/inspect"
)

const (
	topicTiles     = 40
	partitionTiles = 24
	// leastCell is the least share of the whole that can be seen as a cell of its own.
	leastCell = 0.001
	// treemapAspect is the width over the height at which the page usually shows the treemap.
	treemapAspect = 2.0
)

// box is a rectangle, in shares of its parent once it is placed.
type box struct{ X, Y, W, H float64 }

// tile is a topic, or something else that takes space.
type tile struct {
	box
	Name, Topic string
	Bytes       int64
	// Label and LabelSize are as much of the name and the size as there is room for.
	Label, LabelSize string
	Cells            []cell

	partitions []*inspect.PartitionRetention
}

// cell is a partition within its topic's tile, or the rest of them.
type cell struct {
	box
	Title string
	// Parts divide it from left to right, by what retention does.
	Parts []part
}

type part struct {
	box
	Kind markKind
}

// treemapOf divides a disk's used space. The free space is left out, since it would dwarf the rest on a
// roomy disk.
func treemapOf(d *diskView) []tile {
	tiles := append(topicTilesOf(d.partitions),
		tile{Name: "indexes, other files", Bytes: d.beside}, tile{Name: "rest of the disk", Bytes: d.rest})
	tiles = slices.DeleteFunc(tiles, func(t tile) bool { return t.Bytes <= 0 })
	slices.SortStableFunc(tiles, func(a, b tile) int { return cmp.Compare(b.Bytes, a.Bytes) })
	sizes := make([]int64, len(tiles))
	for i, t := range tiles {
		sizes[i] = t.Bytes
	}
	for i, b := range squarify(sizes, treemapAspect) {
		tiles[i].box = b
		tiles[i].Label, tiles[i].LabelSize = labelOf(tiles[i])
		tiles[i].Cells = cellsOf(tiles[i].partitions, int64(leastCell*sumOf(sizes)), treemapAspect*b.W/b.H)
	}
	return tiles
}

func labelOf(t tile) (name, amount string) {
	// The treemap is usually about 68 characters wide and 10 lines high.
	const across, lineHeight, fewest = 68, 0.1, 6
	room, runes, amount := int(t.W*across)-1, []rune(text.Safe(t.Name)), text.Bytes(t.Bytes)
	switch {
	case room < fewest || t.H < 1.3*lineHeight:
		return "", ""
	case len(runes) > room:
		return string(runes[:room-1]) + "…", ""
	case len(runes)+len(amount) > room:
		return string(runes), ""
	}
	return string(runes), amount
}

func topicTilesOf(partitions []*inspect.PartitionRetention) []tile {
	byTopic := map[string]tile{}
	for _, p := range partitions {
		if p.Bytes > 0 {
			t := byTopic[p.Topic]
			byTopic[p.Topic] = tile{Name: p.Topic, Topic: p.Topic, Bytes: t.Bytes + p.Bytes, partitions: append(t.partitions, p)}
		}
	}
	tiles := slices.SortedFunc(maps.Values(byTopic), func(a, b tile) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Name, b.Name))
	})
	if len(tiles) <= topicTiles {
		return tiles
	}
	rest := tile{Name: text.Count(len(tiles)-topicTiles, "other topic")}
	for _, t := range tiles[topicTiles:] {
		rest.Bytes, rest.partitions = rest.Bytes+t.Bytes, append(rest.partitions, t.partitions...)
	}
	return append(tiles[:topicTiles], rest)
}

func cellsOf(partitions []*inspect.PartitionRetention, leastBytes int64, aspect float64) []cell {
	slices.SortStableFunc(partitions, func(a, b *inspect.PartitionRetention) int { return cmp.Compare(b.Bytes, a.Bytes) })
	var cells []cell
	var sizes []int64
	add := func(name string, members []*inspect.PartitionRetention) {
		var bytes int64
		var totals inspect.Totals
		for _, p := range members {
			bytes += p.Bytes
			totals.ReclaimableBytes += p.ReclaimableBytes
			totals.BlockedBytes += p.BlockedBytes
			totals.UnknownBytes += p.UnknownBytes
		}
		cells, sizes = append(cells, cellOf(name, bytes, totals)), append(sizes, bytes)
	}
	for i, p := range partitions {
		if rest := partitions[i:]; len(rest) > 1 && (i == partitionTiles || p.Bytes < leastBytes) {
			add(text.Count(len(rest), "partition"), rest)
			break
		}
		add(p.Name(), partitions[i:i+1])
	}
	for i, b := range squarify(sizes, aspect) {
		cells[i].box = b
	}
	return cells
}

func cellOf(name string, bytes int64, totals inspect.Totals) cell {
	c, x := cell{Title: name + ": " + text.Bytes(bytes)}, 0.0
	add := func(kind markKind, share int64, phrase string) {
		if share > 0 {
			width := float64(share) / float64(bytes)
			c.Parts, x = append(c.Parts, part{box{X: x, W: width}, kind}), x+width
			c.Title += ", " + text.Bytes(share) + phrase
		}
	}
	add(markGoes, totals.ReclaimableBytes, " to be deleted")
	add(markBlocked, totals.BlockedBytes, " blocked")
	add(markUnknown, totals.UnknownBytes, " that cannot be judged")
	return c
}

// squarify divides the unit square by positive sizes, into boxes that look nearly square when it is
// drawn aspect times as wide as high. It is the method of Bruls, Huizing and van Wijk: lay a row
// along the shorter side, and lengthen it while its worst box improves.
func squarify(sizes []int64, aspect float64) []box {
	var boxes []box
	for free := (box{W: 1, H: 1}); len(sizes) > 0; {
		left := sumOf(sizes)
		long, short := max(free.W*aspect, free.H), min(free.W*aspect, free.H)
		worst := func(row []int64) float64 {
			sum := sumOf(row)
			depth := long * sum / left
			return max(short*float64(slices.Max(row))/sum/depth, depth/(short*float64(slices.Min(row))/sum))
		}
		n := 1
		for n < len(sizes) && worst(sizes[:n+1]) <= worst(sizes[:n]) {
			n++
		}
		var row []box
		row, free = layRow(sizes[:n], sumOf(sizes[n:])/left, free, free.W*aspect >= free.H)
		boxes, sizes = append(boxes, row...), sizes[n:]
	}
	return boxes
}

// layRow fills free, but for a share that it keeps, with a column at its left or a row at its top.
func layRow(sizes []int64, keep float64, free box, column bool) (row []box, rest box) {
	at, sum := 0.0, sumOf(sizes)
	for _, bytes := range sizes {
		share := float64(bytes) / sum
		if column {
			row = append(row, box{free.X, free.Y + at*free.H, free.W * (1 - keep), free.H * share})
		} else {
			row = append(row, box{free.X + at*free.W, free.Y, free.W * share, free.H * (1 - keep)})
		}
		at += share
	}
	if column {
		return row, box{free.X + free.W*(1-keep), free.Y, free.W * keep, free.H}
	}
	return row, box{free.X, free.Y + free.H*(1-keep), free.W, free.H * keep}
}

func sumOf(sizes []int64) (sum float64) {
	for _, bytes := range sizes {
		sum += float64(bytes)
	}
	return sum
}
