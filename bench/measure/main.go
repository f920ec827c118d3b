// Measure runs a command and prints its CPU seconds (user plus system) and peak
// resident megabytes: over several runs, the median CPU and the highest peak. With -wall,
// it prints the median wall-clock seconds too.
package main

import (
	"flag"
	"fmt"
	"log"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

func main() {
	log.SetFlags(0)
	runs := flag.Int("runs", 1, "how many times to run the command")
	withWall := flag.Bool("wall", false, "print the wall time too")
	flag.Parse()
	if flag.NArg() == 0 || *runs < 1 {
		log.Fatal("usage: measure [-runs N] [-wall] COMMAND...")
	}

	var cpu, wall []time.Duration
	var peakKiB int64
	for range *runs {
		var complaints strings.Builder
		command := exec.Command(flag.Arg(0), flag.Args()[1:]...)
		command.Stderr = &complaints
		start := time.Now()
		if err := command.Run(); err != nil {
			log.Fatalf("%v: %v\n%s", command, err, &complaints)
		}
		wall = append(wall, time.Since(start))
		state := command.ProcessState
		cpu = append(cpu, state.UserTime()+state.SystemTime())
		peakKiB = max(peakKiB, state.SysUsage().(*syscall.Rusage).Maxrss)
	}
	slices.Sort(cpu)
	fmt.Printf("%.3f %.0f", cpu[len(cpu)/2].Seconds(), float64(peakKiB)*1024/1e6)
	if *withWall {
		slices.Sort(wall)
		fmt.Printf(" %.3f", wall[len(wall)/2].Seconds())
	}
	fmt.Println()
}
