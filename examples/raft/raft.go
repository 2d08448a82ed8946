// Package raft is the leader election of Raft, over a network that loses and reorders messages,
// among servers that may crash.
//
// Election safety says that no term has two leaders. It rests on each server voting once in a
// term, and so on the vote being written to disk.
package raft

import (
	"fmt"

	sc "github.com/proviso-go/proviso/statechart"
)

// A Request asks for a vote.
type Request struct {
	Candidate sc.ID
	Term      int
}

// A Vote grants a request. A server that refuses one says nothing, as if its answer were lost.
type Vote struct {
	Voter sc.ID
	Term  int
}

// A server is what one of them knows.
type server struct {
	term     int
	votedFor sc.ID
	votes    map[sc.ID]bool
}

// Election has three servers, which hold elections up to the given term. The network has room for
// so many messages, and one server may crash once. A forgetful server keeps its vote only in memory.
func Election(terms, capacity int, forgetful bool) *sc.System {
	ids := []sc.ID{"s1", "s2", "s3"}
	servers, leads := map[sc.ID]*server{}, map[sc.ID]func() bool{}
	var charts []sc.Model
	for _, id := range ids {
		servers[id] = &server{votes: map[sc.ID]bool{}}
		c, leader := chart(id, ids, servers[id], terms)
		if !forgetful {
			c.Durable(&servers[id].votedFor)
		}
		charts, leads[id] = append(charts, c), leader.Active
	}
	leadersIn := func(term int) (n int) {
		for _, id := range ids {
			if leads[id]() && servers[id].term == term {
				n++
			}
		}
		return n
	}
	return sc.Compose(charts...).
		Over(sc.Network{Lossy: true, Capacity: capacity}).
		Crashes(1).
		Symmetric(ids...).
		Sometimes(fmt.Sprint("term ", terms, " has a leader"), func() bool { return leadersIn(terms) > 0 }).
		Invariant("no term has two leaders", func() bool {
			for term := 1; term <= terms; term++ {
				if leadersIn(term) > 1 {
					return false
				}
			}
			return true
		})
}

// chart returns that of one server, and its state as a leader.
func chart(self sc.ID, all []sc.ID, me *server, terms int) (*sc.Chart, *sc.State) {
	var request Request
	var vote Vote
	c := sc.New(string(self)).Data(me).Durable(&me.term)
	up := c.State("up").MayRest()
	follower, candidate, leader := up.State("follower"), up.State("candidate"), up.State("leader")

	for _, s := range []*sc.State{follower, candidate} {
		s.On(string(self) + ".timeout").If(func() bool { return me.term < terms }).Goto(candidate)
	}
	candidate.Entry(func(s *sc.Step) {
		me.term++
		me.votedFor, me.votes[self] = self, true
		for _, peer := range all {
			if peer != self {
				s.Post(peer, Request{self, me.term})
			}
		}
	})
	candidate.Exit(func(*sc.Step) { clear(me.votes) })
	candidate.OnDone().If(func() bool { return 2*len(me.votes) > len(all) }).Goto(leader)

	up.OnMessage(&request).Internal().Do(func(s *sc.Step) {
		if request.Term > me.term {
			me.term, me.votedFor = request.Term, ""
			s.Goto(follower)
		}
		if request.Term == me.term && (me.votedFor == "" || me.votedFor == request.Candidate) {
			me.votedFor = request.Candidate
			s.Post(request.Candidate, Vote{self, me.term})
		}
	})
	up.OnMessage(&vote).Do(func(*sc.Step) {
		if candidate.Active() && vote.Term == me.term {
			me.votes[vote.Voter] = true
		}
	})
	return c, leader
}
