package config

import (
	"maps"
	"slices"
)

// An Entry is a key with its setting.
type Entry struct {
	Key string `json:"key"`
	Setting
	Comment string `json:"comment"`
}

// Entries lists every key in the order of jpf.properties. A numbered one comes with the
// number 1, and with each other that is set.
func (c *Config) Entries() (entries []Entry) {
	set := slices.Sorted(maps.Keys(c.Settings))
	for _, s := range sections {
		for _, k := range s.keys {
			first := k.numbered("")
			entries = append(entries, Entry{first, c.setting(first), k.comment})
			for _, name := range set {
				if name != first && k.numbered(name) == name {
					entries = append(entries, Entry{name, c.setting(name), k.comment})
				}
			}
		}
	}
	return entries
}

// Choices returns the words that a key takes, if it takes one of a few.
func Choices(name string) []string {
	k, _ := find(name)
	return k.kind.words
}
