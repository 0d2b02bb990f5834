// Checker reads a JSON object of histories by name, and prints a line for each that Porcupine cannot linearise.
// It draws each of those, as NAME.html in the directory that its argument names.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/anishathalye/porcupine"
)

const patience = 5 * time.Minute

func main() {
	var histories map[string][]*call
	if len(os.Args) != 2 {
		log.Fatal("usage: checker DIRECTORY <HISTORIES")
	}
	if err := json.NewDecoder(os.Stdin).Decode(&histories); err != nil {
		log.Fatal(err)
	}
	for name, calls := range histories {
		result, details := porcupine.CheckOperationsVerbose(model, operations(calls), patience)
		if result == porcupine.Ok {
			continue
		}
		if result == porcupine.Unknown {
			log.Fatalf("%s: no verdict in %v", name, patience)
		}
		drawing := filepath.Join(os.Args[1], name+".html")
		if err := porcupine.VisualizePath(model, details, drawing); err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: no order explains %v; see %s\n", name, firstUnexplained(calls, details), drawing)
	}
}

// Of the answered calls that the longest legal order leaves out, the one that returned first.
func firstUnexplained(calls []*call, details porcupine.LinearizationInfo) *call {
	var longest []int
	for _, order := range details.PartialLinearizations()[0] {
		if len(order) > len(longest) {
			longest = order
		}
	}
	explained := map[int]bool{}
	for _, index := range longest {
		explained[index] = true
	}
	var first *call
	for index, c := range calls {
		if !explained[index] && c.Outcome != "unknown" && (first == nil || c.End < first.End) {
			first = c
		}
	}
	return first
}
