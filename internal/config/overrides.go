package config

import (
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/config/keys"
	"github.com/kseg/kseg/internal/text"
)

// Overrides are topic settings that outrank all others. The zero value has none.
type Overrides struct{ values map[target]string }

// target is a key of one topic, or of all if topic is empty.
type target struct{ topic, key string }

// ParseOverrides reads arguments of the form [TOPIC:]KEY=VALUE. Times and sizes may have units,
// such as 3d and 50GiB. A value for a named topic outranks one for all; otherwise the last wins.
func ParseOverrides(args []string) (Overrides, error) {
	o := Overrides{map[target]string{}}
	for _, arg := range args {
		t, value, err := parseOverride(arg)
		if err != nil {
			return Overrides{}, fmt.Errorf("Options.Set %q: %w", arg, err)
		}
		o.values[t] = value
	}
	return o, nil
}

// Empty reports whether nothing is overridden.
func (o Overrides) Empty() bool { return len(o.values) == 0 }

// TopicValue is a value, without a unit, for the key of one topic, or of all if Topic is empty.
type TopicValue struct{ Topic, Key, Value string }

// With returns a copy of o that also gives these values.
func (o Overrides) With(more ...TopicValue) Overrides {
	values := map[target]string{}
	maps.Copy(values, o.values)
	for _, v := range more {
		values[target{v.Topic, v.Key}] = v.Value
	}
	return Overrides{values}
}

func (o Overrides) get(topic, key string) (string, bool) {
	if value, ok := o.values[target{topic, key}]; ok {
		return value, true
	}
	value, ok := o.values[target{key: key}]
	return value, ok
}

func parseOverride(arg string) (t target, value string, err error) {
	name, value, ok := strings.Cut(arg, "=")
	if !ok {
		return t, "", errors.New("want [TOPIC:]KEY=VALUE, such as orders:retention.ms=3d")
	}
	t.key = strings.TrimSpace(name)
	if topic, key, ok := strings.Cut(name, ":"); ok {
		t = target{strings.TrimSpace(topic), strings.TrimSpace(key)}
		if !keys.LegalTopic(t.topic) {
			return t, "", fmt.Errorf("%q is not a topic's name; "+
				"for several topics, leave it out and select them with LoadOptions.Topics", t.topic)
		}
	}
	k := keys.Topic(t.key)
	if k == nil {
		return t, "", notATopicKey(t.key)
	}
	value, err = overrideValue(k, strings.TrimSpace(value))
	return t, value, err
}

func notATopicKey(name string) error {
	switch k, meant := keys.Broker(name), keys.MeantTopicKey(name); {
	case k != nil && k.Topic:
		return fmt.Errorf("%s is a broker's key; the topic's key is %s%s", name, k.Name, example(k))
	case k != nil:
		return fmt.Errorf("%s is a broker's key, which no topic has; put it in a file and give that as LoadOptions.ConfigFiles", name)
	case meant != "":
		return fmt.Errorf("topics have no key %q; did you mean %s%s?", name, meant, example(keys.Topic(meant)))
	}
	return fmt.Errorf("topics have no key %q; retention is decided by cleanup.policy, retention.ms and retention.bytes", name)
}

func example(k *keys.Key) string {
	switch k.Type.Unit {
	case keys.Millis:
		return " (as in " + k.Name + "=3d)"
	case keys.Bytes:
		return " (as in " + k.Name + "=1GiB)"
	default:
		return ""
	}
}

func overrideValue(k *keys.Key, raw string) (string, error) {
	if strings.HasPrefix(raw, "[") && strings.HasSuffix(raw, "]") {
		raw = raw[1 : len(raw)-1] // as kafka-configs takes a list
	}
	if _, err := strconv.ParseInt(raw, 10, 64); errors.Is(err, strconv.ErrSyntax) && k.Type.Unit != keys.Plain {
		parse := text.ParseSize
		if k.Type.Unit == keys.Millis {
			parse = text.ParseDuration
		}
		n, err := parse(raw)
		if err != nil {
			return "", err
		}
		if n < 0 {
			return "", errors.New("a value with a unit cannot be negative; -1 means no limit")
		}
		raw = strconv.FormatInt(n, 10)
	}
	value, err := k.Check(raw)
	if err != nil {
		return "", fmt.Errorf("Kafka would refuse this %s: %w", k.Name, err) //nolint:staticcheck // a proper noun
	}
	return value, nil
}
