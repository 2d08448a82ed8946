package models

import (
	"fmt"
	"maps"
	"slices"

	sc "github.com/proviso-go/proviso/statechart"
)

type rumour struct {
	knows map[sc.ID]bool
	about item
	err   error
}

// Gossip has three charts that tell each other whom they have heard from, and may have a flaw.
func Gossip(flaw string) *sc.System {
	ids := []sc.ID{"a", "b", "c"}
	var charts []sc.Model
	knowledge := map[sc.ID]map[sc.ID]bool{}
	for _, id := range ids {
		var heard *rumour
		var last sc.ID
		knows, log := map[sc.ID]bool{}, []sc.ID(nil)
		knowledge[id] = knows
		peers := slices.DeleteFunc(slices.Clone(ids), func(peer sc.ID) bool { return peer == id })
		c := sc.New(string(id)).Data(&knows).Durable(&log)
		up := c.State("up").MayRest().Entry(func(*sc.Step) { knows[id] = true })
		up.On(fmt.Sprint(id, ".call")).If(func() bool { return log == nil }).Do(func(s *sc.Step) {
			to, told := s.Pick(peers).(sc.ID), knows
			switch flaw {
			case "first":
				to = peers[0]
			case "hidden":
				last = to
			case "stolen":
				told = knowledge[to]
			}
			log = append(log, to)
			s.Post(to, &rumour{told, &parcel{1, letter(last)}, errFull})
		})
		up.OnMessage(&heard).Do(func(s *sc.Step) {
			s.Assert(heard.err == errFull && heard.about.weight() == 2, "garbled")
			maps.Copy(knows, heard.knows)
			s.Assert(flaw != "secret" || len(knows) < 3, "the secret is out")
		})
		charts = append(charts, c)
	}
	return sc.Compose(charts...).Over(sc.Network{Lossy: true, Capacity: 2}).Crashes(1).Symmetric(ids...)
}

type batch struct{ entries []int }

// Appends posts a log that it also appends to. Post copies, so the log's capacity is no part of a state.
func Appends() *sc.System {
	var log []int
	var in batch
	c := sc.New("c").Data(&log)
	up := c.State("up")
	up.On("one").If(func() bool { return len(log) < 4 }).Do(func(*sc.Step) { log = append(log, 1) })
	up.On("two").If(func() bool { return len(log) < 3 }).Do(func(*sc.Step) { log = append(log, 1, 1) })
	up.On("send").Do(func(s *sc.Step) { s.Post("c", batch{log}) })
	up.OnMessage(&in)
	return sc.Compose(c).Over(sc.Network{Capacity: 1})
}
