// Step is one step of an agent loop: it bounds a command's output, then answers the call that a model would make
// to search what the preview left out.
//
//	step STORE PATTERN COMMAND [ARGUMENT...]
//	step spill.db '^50000$' seq 100000
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"

	spill "libspill"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 4 {
		log.Fatal("usage: step STORE PATTERN COMMAND [ARGUMENT...]")
	}
	if err := step(context.Background(), os.Args[1], os.Args[2], os.Args[3:]); err != nil {
		log.Fatal(err)
	}
}

func step(ctx context.Context, location, pattern string, command []string) error {
	store, err := spill.Open(ctx, location, spill.Options{})
	if err != nil {
		return err
	}
	defer store.Close()
	session, err := store.Session("example", spill.Policy{MaxBytes: 1024, Shape: spill.ShapeAuto})
	if err != nil {
		return err
	}

	output := session.BoundWriter(ctx, spill.Call{Tool: "bash"})
	defer output.Close()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr = output, output
	// A command that ran and failed has output that the model needs all the more.
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return err
	}
	bounded := output.Finish()
	fmt.Println(bounded.Text)
	if bounded.Outcome != spill.OutcomeSpilled {
		return bounded.Cause
	}

	arguments, err := json.Marshal(map[string]string{"locator": bounded.Locator, "pattern": pattern})
	if err != nil {
		return err
	}
	fmt.Printf("\n> %s %s\n", session.Tool().Name, arguments)
	reply := session.CallTool(ctx, string(arguments))
	if reply.IsError {
		return errors.New(reply.Text)
	}
	fmt.Println(reply.Text)
	return nil
}
