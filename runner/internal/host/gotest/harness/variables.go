package harness

import (
	"debug/elf"
	"errors"
	"slices"
)

// Variables returns the bounds of a binary's variables, for [protocol.Request]. It returns none if the
// binary does not tell their sizes, as on macOS or when it is stripped.
func Variables(binary string) ([]int64, error) {
	f, err := elf.Open(binary)
	if errors.As(err, new(*elf.FormatError)) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // it was only read
	symbols, err := f.Symbols()
	if errors.Is(err, elf.ErrNoSymbols) {
		return nil, nil
	}
	i := slices.IndexFunc(symbols, func(s elf.Symbol) bool { return s.Name == "runtime.noptrdata" })
	if err != nil || i < 0 {
		return nil, err
	}
	start := symbols[i].Value
	var bounds []int64
	for _, s := range symbols {
		if s.Value >= start && elf.ST_TYPE(s.Info) == elf.STT_OBJECT {
			bounds = append(bounds, int64(s.Value-start), int64(s.Value+s.Size-start))
		}
	}
	slices.Sort(bounds)
	return slices.Compact(bounds), nil
}
