package dotnet

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"longpole/tests/live/rig"
)

// plantedStatements has some text of the planted line, for each method that has more than one statement.
var plantedStatements = map[string]string{
	"Web.Queues.ExportLedgerAsync":         "Task.Delay",
	"Web.Locks.EvictSessions":              "Work.Spin",
	"Web.Work.Spin":                        "for (",
	"Web.Depths.ExportDocument":            "Serialize",
	"Web.Holders.ReloadTariffs":            "Thread.Sleep",
	"Web.Callers.LoadItemsAsync":           "GetAsync",
	"Web.Costs.BuildFilters":               "Compile",
	"Web.Costs.ParseCoupons":               "int.Parse",
	"Web.Costs.CommitEntries":              "Flush",
	"Web.ScoreRisk.Handle":                 "Fault.Delay",
	"Store.SqlOrders.FindOrdersAsync":      "ExecuteReaderAsync",
	"Store.SqlOrders.CountVisitAsync":      "ExecuteNonQueryAsync",
	"Store.SqlOrders.ExportOrdersAsync":    "ExecuteScalarAsync",
	"Store.BlockingOrders.FindOrdersAsync": "ExecuteScalar",
	"Store.EntityOrders.CountVisitAsync":   "SaveChangesAsync",
}

// plantedLine finds a planted function in the workloads' source. A library's function has no file.
func (r trial) plantedLine(function string) (file string, line int) {
	parts := strings.Split(function, ".")
	declaration := regexp.MustCompile(`(?s)class ` + parts[1] + `\b.*?(?:Task(?:<\S*>)?|void) ` + parts[2] + `\(.*?` + regexp.QuoteMeta(plantedStatements[function]))
	files, err := filepath.Glob(filepath.Join(rig.Root, "tests/workloads/dotnet", strings.ToLower(parts[0]), "*.cs"))
	must(r.t, err)
	for _, file := range files {
		source, err := os.ReadFile(file)
		must(r.t, err)
		if match := declaration.FindIndex(source); match != nil {
			return filepath.Base(file), 1 + strings.Count(string(source[:match[1]]), "\n")
		}
	}
	if len(files) > 0 {
		r.t.Fatalf("%s is not in the workloads", function)
	}
	return "", 0
}

// wrongLine says so if a planted cause is not blamed within a line of where it is.
func (r trial) wrongLine(e endpoint) string {
	for _, planted := range r.planted {
		at := slices.IndexFunc(e.Causes, func(found cause) bool { return found.is(planted) })
		file, line := r.plantedLine(planted.Function)
		if at < 0 || file == "" || r.state == "removed" {
			continue
		}
		if found := e.Causes[at]; filepath.Base(found.File) != file || found.Line < line-1 || found.Line > line+1 {
			return fmt.Sprintf("%v is blamed at line %d, not %s:%d", found, found.Line, file, line)
		}
	}
	return ""
}
