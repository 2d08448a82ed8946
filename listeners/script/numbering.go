package script

import "encoding/binary"

// A numbering turns lists of integers into the small states that the VM stores.
// A list keeps its number for good, and the empty list has 0.
type numbering struct {
	keys    []string
	numbers map[string]int
}

func newNumbering() numbering { return numbering{[]string{""}, map[string]int{"": 0}} }

func (n *numbering) number(list []int64) int {
	var key []byte
	for _, x := range list {
		key = binary.AppendVarint(key, x)
	}
	number, ok := n.numbers[string(key)]
	if !ok {
		number = len(n.keys)
		n.keys = append(n.keys, string(key))
		n.numbers[n.keys[number]] = number
	}
	return number
}

func (n *numbering) list(number int) []int64 {
	var list []int64
	for key := []byte(n.keys[number]); len(key) > 0; {
		x, size := binary.Varint(key)
		list = append(list, x)
		key = key[size:]
	}
	return list
}
