package audit

import "reflect"

// UseAt is [Use] for the interpreter, which cannot call generic code. It takes
// the address of x.
func UseAt(x any, site int) { use(site).apply(reflect.ValueOf(x).Elem(), plan.Sites[site].Reach) }
