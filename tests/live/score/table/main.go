// Table prints, as Markdown, the accuracy of the runs in the files that it is given.
// It fails if they miss a target.
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"

	"longpole/tests/live/score"
)

const (
	leastFound      = 0.95
	mostFalseAlarms = 0.02
)

type runs []score.Run

func read(paths []string) (all runs) {
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			log.Fatal(err)
		}
		for lines := json.NewDecoder(file); lines.More(); {
			var run score.Run
			if err := lines.Decode(&run); err != nil {
				log.Fatalf("%s: %v", path, err)
			}
			all = append(all, run)
		}
		file.Close()
	}
	return all
}

func (all runs) where(keep func(score.Run) bool) runs {
	return slices.DeleteFunc(slices.Clone(all), func(r score.Run) bool { return !keep(r) })
}

// by splits runs into groups, in the order that they first appear.
func (all runs) by(key func(score.Run) string) (groups []runs) {
	places := map[string]int{}
	for _, run := range all {
		if _, known := places[key(run)]; !known {
			places[key(run)] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[key(run)]] = append(groups[places[key(run)]], run)
	}
	return groups
}

func isPlanted(r score.Run) bool { return len(r.Planted) > 0 }
func isHealthy(r score.Run) bool { return len(r.Planted) == 0 }
func isHit(r score.Run) bool     { return r.Miss() == "" }
func isMiss(r score.Run) bool    { return r.Miss() != "" }

func totalTimeIsRight(r score.Run) bool {
	_, right := r.ByTotalTime()
	return right
}

func (all runs) count(test func(score.Run) bool) string {
	return fmt.Sprintf("%d of %d", len(all.where(test)), len(all))
}

func (all runs) share(test func(score.Run) bool) float64 {
	return float64(len(all.where(test))) / float64(max(len(all), 1))
}

func (all runs) countAndShare(test func(score.Run) bool) string {
	return fmt.Sprintf("%s (%.1f%%)", all.count(test), 100*all.share(test))
}

func (all runs) predictions() string {
	var errors []float64
	close := 0
	for _, run := range all {
		if off, exists := run.PredictionError(); exists {
			errors = append(errors, off)
			if off < 0.25 {
				close++
			}
		}
	}
	if len(errors) == 0 {
		return ""
	}
	slices.Sort(errors)
	return fmt.Sprintf("%d of %d; median error %.0f%%", close, len(errors), 100*errors[len(errors)/2])
}

func printSummary(all runs) {
	fmt.Println("| | The finding names the function | First by total time | Healthy, but code is blamed | p99 predicted within a quarter of the gain |")
	fmt.Println("|---|---|---|---|---|")
	row := func(name string, some runs) {
		planted := some.where(isPlanted)
		fmt.Printf("| %s | %s | %s | %s | %s |\n", name, planted.countAndShare(isHit), planted.countAndShare(totalTimeIsRight),
			some.where(isHealthy).countAndShare(isMiss), planted.predictions())
	}
	for _, runtime := range all.by(func(r score.Run) string { return r.Runtime }) {
		row(runtime[0].Runtime, runtime)
	}
	row("**All**", all)
}

func printCases(group runs) {
	fmt.Printf("\n### %s: %s\n\n", group[0].Runtime, group[0].Group)
	fmt.Println("| Case | First | Least share | Total time would name | And be right |")
	fmt.Println("|---|---|---|---|---|")
	for _, same := range group.by(func(r score.Run) string { return r.Case }) {
		least := slices.MinFunc(same, func(a, b score.Run) int { return cmp.Compare(a.Share(), b.Share()) })
		names := same.by(func(r score.Run) string {
			first, _ := r.ByTotalTime()
			return first.String()
		})
		commonest, _ := slices.MaxFunc(names, func(a, b runs) int { return len(a) - len(b) })[0].ByTotalTime()
		fmt.Printf("| %s | %s | %.0f%% | %v | %s |\n", same[0].Case, same.count(isHit), 100*least.Share(), commonest, same.count(totalTimeIsRight))
	}
}

func printMisses(title string, misses runs) {
	if len(misses) == 0 {
		return
	}
	fmt.Printf("\n### %s\n\n| Case | Setup | Seed | Answer |\n|---|---|---|---|\n", title)
	for _, same := range misses.by(func(r score.Run) string { return r.Runtime + r.Case }) {
		for _, r := range same {
			fmt.Printf("| %s | %s | %d | %s |\n", r.Case, r.Setup, r.Seed, r.Miss())
		}
	}
}

func main() {
	log.SetFlags(0)
	all := read(os.Args[1:])
	if len(all) == 0 {
		log.Fatal("no runs; give the files that LONGPOLE_SCORES named")
	}
	planted, healthy := all.where(isPlanted), all.where(isHealthy)
	printSummary(all)
	for _, group := range planted.by(func(r score.Run) string { return r.Runtime + r.Group }) {
		printCases(group)
	}
	printMisses("Misses", planted.where(isMiss))
	printMisses("False alarms", healthy.where(isMiss))

	fallsShort := func(some runs) bool { return some.share(isHit) < leastFound }
	if slices.ContainsFunc(planted.by(func(r score.Run) string { return r.Runtime }), fallsShort) || healthy.share(isMiss) >= mostFalseAlarms {
		log.Fatalf("\nFAIL: the targets are %.0f%% of findings right on each runtime, and under %.0f%% false alarms", 100*leastFound, 100*mostFalseAlarms)
	}
}
