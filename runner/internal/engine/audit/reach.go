package audit

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/proviso-go/proviso/statechart"
	"github.com/proviso-go/proviso/vm/heap"
)

// aliases returns the read-only variables that reach some of the data.
func (r *roots) aliases(data []*heap.Data) map[int]bool {
	found, s := map[int]bool{}, &pathSearch{spans: spansOf(data), seen: map[visit]bool{}}
	for _, c := range r.readOnly {
		if !found[c.variable] && s.reaches(reflect.ValueOf(c.value)) {
			found[c.variable] = true
			clear(s.seen)
		}
	}
	return found
}

// checkSinks marks the audit incomplete for a logger that writes to a chart's data, where steps could read the time in its lines.
func (r *roots) checkSinks(data []*heap.Data) {
	for _, c := range r.sinks {
		s := &pathSearch{spans: spansOf(data), seen: map[visit]bool{}}
		if s.reaches(reflect.ValueOf(c.value)) {
			v := plan.Variables[c.variable]
			markIncomplete(v.Package, "%s: a logger, which reads the clock, writes to %s, which leads to a chart's data", v.Place, v.Name)
		}
	}
}

// checkFresh reports a variable, common to all instances, through which the
// steps of the first would now find the data of the second, or a variable of its own Params.
func (r *roots) checkFresh(first, second []*heap.Data, params []any) error {
	var fresh []span
	for _, p := range params {
		fresh = append(fresh, spanOf(p))
	}
	avoid := spansOf(first) // data that is itself common is restored before each step
	for _, target := range []struct {
		what  string
		spans []span
	}{{"a chart's data", spansOf(second)}, {"the variable of a Param", merged(fresh)}} {
		s := &pathSearch{spans: target.spans, avoid: avoid, seen: map[visit]bool{}}
		for _, c := range r.common {
			if len(s.spans) > 0 && s.reaches(reflect.ValueOf(c.value)) {
				return overwritten(c.variable, "leads to "+target.what+", so building the model again changes the copies that are running")
			}
		}
	}
	return nil
}

// merged sorts spans, and joins those that overlap, in place.
func merged(spans []span) (list []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	list = spans[:0]
	for _, s := range spans {
		if last := len(list) - 1; last >= 0 && s.start < list[last].end {
			list[last].end = max(list[last].end, s.end)
		} else {
			list = append(list, s)
		}
	}
	return list
}

// A pathSearch looks for a chain of pointers into the spans that code with probes could follow.
type pathSearch struct {
	spans, avoid []span
	seen         map[visit]bool // since the last success
	states       bool           // a State leads to its chart's data
}

type visit struct {
	address, size uintptr
	typ           reflect.Type
}

func (s *pathSearch) reaches(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Interface:
		return s.reaches(v.Elem())
	case reflect.Pointer:
		return s.follow(v, v.Type().Elem().Size(), func() bool { return s.reaches(v.Elem()) })
	case reflect.Slice:
		return s.follow(v, uintptr(v.Len())*v.Type().Elem().Size(), func() bool { return s.elements(v) })
	case reflect.Array:
		return s.elements(v)
	case reflect.Map:
		return s.follow(v, 1, func() bool {
			for key, value := range v.Seq2() {
				if s.reaches(key) || s.reaches(value) {
					return true
				}
			}
			return false
		})
	case reflect.Struct:
		if s.states && v.Type() == reflect.TypeFor[statechart.State]() {
			for _, name := range []string{"chart", "machine", "control"} {
				if v = reflect.Indirect(v); v.IsValid() {
					v = v.FieldByName(name)
				}
			}
			return s.reaches(v)
		}
		for i := range v.NumField() {
			if visible(v.Type().Field(i)) && s.reaches(v.Field(i)) {
				return true
			}
		}
	}
	return false
}

// visible reports whether code with probes can select a field.
func visible(f reflect.StructField) bool {
	return f.IsExported() || slices.Contains(plan.Packages, f.PkgPath)
}

// follow tests the memory that v refers to, and then what is in it.
func (s *pathSearch) follow(v reflect.Value, size uintptr, inside func() bool) bool {
	key := visit{v.Pointer(), size, v.Type()}
	if v.IsNil() || size == 0 || s.seen[key] || len(overlapping(s.avoid, key.address, size)) > 0 {
		return false
	}
	s.seen[key] = true
	return len(overlapping(s.spans, key.address, size)) > 0 || inside()
}

func (s *pathSearch) elements(v reflect.Value) bool {
	if v.Type().Elem().Kind() <= reflect.Complex128 {
		return false
	}
	for i := range v.Len() {
		if s.reaches(v.Index(i)) {
			return true
		}
	}
	return false
}
