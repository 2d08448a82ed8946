// Package heap, which is not for users, saves and restores everything that a set of Go pointers
// reaches. The rules below say what a model's state holds.
//
// [Data.Save] writes a state as bytes that depend on no address, so equal states
// have equal bytes, and any instance that the same code built in this process
// can [Data.Load] them. Floats count by their bits and strings by their content.
// Nil differs from empty. Padding and blank fields never count.
//
// # Objects
//
// An object or map that the roots reach at [New] is fixed: it is restored in
// place, and stays part of the state when the data no longer points to it. An
// object made later is rebuilt, with its aliases, cycles and interior pointers.
//
// Some memory is kept by identity, and neither saved nor written to:
//   - the [Constants] and their opaque pointers;
//   - objects that the linker laid out, such as io.EOF, unless they are fixed;
//   - a reflect.Type, a unique.Handle and a *time.Location, but for a fixed zone
//     that a step has made, in audited code (see [Detail]);
//   - a *regexp.Regexp, or an error from package errors or fmt with all that it
//     wraps, that is there at New;
//   - any other error that is there at New and that the constants also reach by
//     another way, since that is what a sentinel looks like.
//
// # Slices
//
// An array that is fixed is saved whole, and slices of it keep their offset,
// length and capacity. An array that is there at New is fixed if anything but
// one slice refers to it, in the data or the constants, or if it holds something
// beyond that slice's length.
//
// Any other array that several slices or pointers share is saved as the elements
// that they can see, with each one's offset and length. A slice that is alone on its
// array is just its elements, so a queue or a stack has one state for each content.
// [Constants.Keep] says what is saved besides: capacities, and the elements beyond
// the length. Code that can tell more than is saved is not modelled exactly.
//
// Load puts a lone slice at the start of the array that was in the same place (field,
// index or key) at New. If its capacity is not saved, it gets all of that array, or its
// length if it does not fit. What is not saved is zero. Load never writes to bytes that
// a strings.Builder has handed out.
//
// # Maps
//
// Entries are saved in the order of their keys. Keys that point to objects which
// nothing else reaches are ordered by content. Where that leaves a tie, one state
// may have several encodings, but two states never have the same.
//
// # Sections and copies
//
// [Data.Sections] cuts the data into pieces that are saved and loaded by themselves. A [Copier]
// encodes single values, and [Data.SaveSwapped] exchanges two names throughout a state.
package heap
