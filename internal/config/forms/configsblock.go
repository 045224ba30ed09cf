package forms

import (
	"strings"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/segment/facts"
)

// configsBlock is the answer about one topic or broker.
type configsBlock struct {
	// own holds the entity's own settings. Its Layer is empty for users, clients and the like.
	own facts.ConfigSection
	// all is set for --all, and others then holds the entity's other levels.
	all    bool
	others [2]facts.ConfigSection
	// values are a broker's values under --all, whatever their level.
	values facts.ConfigSection
	// shown are the catalogue's keys that the block has a line for.
	shown map[string]bool
	// unsorted is set if --all came without synonyms, which tell the levels apart.
	unsorted bool
	line     int
}

func (r *configsReader) addToTopic(e facts.ConfigEntry, synonyms []facts.ConfigEntry, whole bool) {
	b, k := r.block, keys.Topic(e.Key)
	if k == nil || e.Null {
		return
	}
	overridden := len(synonyms) > 0 && synonyms[0].From == facts.LayerTopic
	if b.all && !whole && len(synonyms) == 0 {
		b.unsorted, overridden = true, true
	}
	if b.all && !overridden {
		// Trust the value: one that comes from a key in hours or minutes has no synonyms.
		if len(synonyms) > 0 {
			e.From = synonyms[0].From
		}
		r.putReported(&b.others[0], e)
		return
	}
	r.putReported(&b.own, e)
	if len(synonyms) > 1 && k.Synonyms != nil && synonyms[1].Key == k.Synonyms[0].Name {
		e.Value, e.From = synonyms[1].Value, synonyms[1].From
		r.putReported(&b.others[0], e)
	}
}

func (r *configsReader) addToBroker(e facts.ConfigEntry, synonyms []facts.ConfigEntry, whole bool) {
	b := r.block
	b.unsorted = b.unsorted || !whole
	r.putReported(&b.values, e)
	for _, s := range synonyms {
		for _, section := range []*facts.ConfigSection{&b.own, &b.others[0], &b.others[1]} {
			if s.From == section.Layer && s.Value != "null" {
				r.putReported(section, facts.ConfigEntry{Key: s.Key, Value: s.Value, Line: s.Line})
			}
		}
	}
}

var sourceLayers = map[string]facts.ConfigLayer{
	"DYNAMIC_TOPIC_CONFIG":          facts.LayerTopic,
	"DYNAMIC_BROKER_CONFIG":         facts.LayerDynamicBroker,
	"DYNAMIC_DEFAULT_BROKER_CONFIG": facts.LayerClusterDefault,
	"STATIC_BROKER_CONFIG":          facts.LayerStatic,
	"DEFAULT_CONFIG":                facts.LayerDefault,
}

// parseSynonyms reads "synonyms={SOURCE:key=value, ...}". If the list is cut off, it leaves out the last.
func parseSynonyms(text string, line int) (synonyms []facts.ConfigEntry, whole bool) {
	const most = 32 // five levels of three keys each fit
	_, text, _ = strings.Cut(text, "{")
	text, whole = strings.CutSuffix(text, "}")
	splitPairs(text, func(name, value string) {
		if source, key, _ := strings.Cut(name, ":"); len(synonyms) < most {
			synonyms = append(synonyms, facts.ConfigEntry{From: sourceLayers[source], Key: key, Value: value, Line: line})
		}
	})
	if !whole && synonyms != nil {
		synonyms = synonyms[:len(synonyms)-1]
	}
	return synonyms, whole
}

// close adds the open block's sections to the file.
func (r *configsReader) close() {
	r.flush()
	b := r.block
	if r.block = nil; b == nil || b.own.Layer == "" {
		return
	}
	if b.all && !b.showsRetention() {
		b.own.Complete = false
	}
	if !b.own.Complete {
		r.note(finding.ConfigPartial, facts.Info, b.line,
			"only a part of this block is here, so the absence of a key from it proves nothing",
			"Save the complete output of kafka-configs.")
	}
	switch {
	case b.own.Topic != "":
		if b.unsorted {
			b.own.Layer = facts.LayerListed
		}
		if r.Sections = append(r.Sections, b.own); b.others[0].Entries != nil {
			r.Sections = append(r.Sections, b.others[0])
		}
	case b.unsorted:
		r.Sections = append(r.Sections,
			facts.ConfigSection{Form: b.own.Form, Layer: facts.LayerRunning, Broker: b.own.Broker, Entries: b.values.Entries})
	case b.all:
		b.others[0].Complete, b.others[1].Complete = b.own.Complete, b.own.Complete
		r.Sections = append(r.Sections, b.own, b.others[0], b.others[1])
	default:
		r.Sections = append(r.Sections, b.own)
	}
}

// showsRetention reports whether the block has a line for each key that decides retention, as
// the whole output of --all has.
func (b *configsBlock) showsRetention() bool {
	for _, name := range []string{keys.CleanupPolicy, keys.RetentionMs, keys.RetentionBytes} {
		if b.own.Topic != "" && !b.shown[name] {
			return false
		}
		for _, s := range keys.Topic(name).Synonyms {
			if b.own.Topic == "" && !b.shown[s.Name] {
				return false
			}
		}
	}
	return true
}
