package backend

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/proviso-go/proviso/runner/driver"
	"github.com/proviso-go/proviso/runner/internal/engine/wire"
	"github.com/proviso-go/proviso/runner/internal/host/backend/interpret"
)

// InterpretArgument, and then a folder, make the command the driver of the model there.
const InterpretArgument = "--interpret-as-driver"

// ServeInterpreted does what a compiled driver does, and ends the process.
func ServeInterpreted(dir string) {
	output := os.Stdout // the driver replaces it
	refuse := func(reason error) {
		var envelope wire.Envelope
		request, err := os.ReadFile(os.Getenv(wire.RequestVariable))
		if err == nil {
			err = json.Unmarshal(request, &envelope)
		}
		if err == nil {
			message, _ := json.Marshal(wire.Message{Refusal: reason.Error()}) // a string always encodes
			_, err = fmt.Fprintf(output, "%s%s\n", envelope.Token, message)
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, reason)
		}
		os.Exit(2)
	}
	funcs, err := interpret.Load(dir, refuse)
	if err != nil {
		refuse(err)
	}
	driver.Main(funcs)
}
