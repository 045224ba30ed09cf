package traffic

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/kseg/kseg/internal/text"
)

// Clause says what happened to a topic, as in "orders has grown 9 times as fast since Tuesday 14:00,
// and producer 4012 wrote 94% of that".
func (c *Change) Clause(topic string, now int64) string {
	var clause string
	switch {
	case c.Factor < 1:
		return fmt.Sprintf("%s has grown at %s of its earlier rate since %s",
			topic, text.Percent(c.Bytes, c.Bytes-c.AddedBytes), Moment(c.At, now))
	case c.Until != 0:
		clause = fmt.Sprintf("%s grew %s times as fast from %s until %s", topic, Times(c.Factor), Moment(c.At, now), Moment(c.Until, now))
	default:
		clause = fmt.Sprintf("%s has grown %s times as fast since %s", topic, Times(c.Factor), Moment(c.At, now))
	}
	if len(c.Producers) == 0 {
		return clause
	}
	p, share := c.Producers[0], text.Percent(min(c.Producers[0].Bytes, c.Bytes), c.Bytes)
	if c.Approximate && !strings.ContainsAny(share, "<>") {
		share = "about " + share
	}
	return fmt.Sprintf("%s, and %s wrote %s of that", clause, Writer(p.ProducerID, p.TransactionalID), share)
}

// Writer names a producer in a sentence.
func Writer(id int64, transactionalID string) string {
	switch {
	case id == NoProducerID:
		return "producers without an id"
	case transactionalID != "":
		return fmt.Sprintf("producer %d (transactional id %s)", id, transactionalID)
	}
	return fmt.Sprint("producer ", id)
}

// Moment returns a time by its day of the week if that is unmistakable, and else by its date.
func Moment(ms, now int64) string {
	if ms > now || now-ms >= 6*text.Day {
		return text.Time(ms)
	}
	return time.UnixMilli(ms).UTC().Format("Monday 15:04 UTC")
}

// Times returns a factor with the digits that matter.
func Times(factor float64) string {
	if factor >= 5 {
		return text.Number(int64(math.Round(factor)))
	}
	return strconv.FormatFloat(math.Round(factor*10)/10, 'f', -1, 64)
}

// Rates says what the two rates are.
func (c *Change) Rates() string {
	const hour = 3600
	return fmt.Sprintf("from %s to %s an hour", text.Bytes(int64(c.Before*hour)), text.Bytes(int64(c.After*hour)))
}
