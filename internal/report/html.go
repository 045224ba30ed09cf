package report

import (
	"crypto/sha256"
	_ "embed" // the page's assets
	"encoding/base64"
	"html/template"
	"io"
	"strconv"
	"strings"

	"github.com/kseg/kseg/internal/doctor"
	"github.com/kseg/kseg/internal/finding"
	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

var (
	//go:embed assets/page.html
	pageTemplate string
	//go:embed assets/page.css
	pageStyle string
	//go:embed assets/page.js
	pageScript string
)

// page is all that the template shows. Only the partitions need the script.
type page struct {
	Policy string
	Style  template.CSS
	Script template.JS

	Headline, Summary, AsOf string
	// Caveats says what was not checked or not read.
	Caveats              string
	Figures              []figure
	Assumptions          []inspect.Assumption
	Causes, FoldedCauses []causeView
	// Disks are in the order of the brokers, and Treemaps are the fullest of them.
	Disks, Treemaps []diskView
	Charts          []chart
	Timelines       []timeline
	Writes          []writesChart
	// The numbers of the items that a bound left out.
	MoreCauses, MoreDisks, MoreTreemaps, MoreCharts, MoreTimelines int
}

// figure is one of the totals at the top. Kind is that of the marks that it adds up, if any.
type figure struct {
	Label, Value string
	Kind         markKind
}

// HTML writes a diagnosis as one page that loads nothing, and whose size is bounded.
func HTML(w io.Writer, r *doctor.Report) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"safe": text.Safe, "safeLines": text.SafeLines, "bytes": text.Bytes, "count": text.Count[int],
		"percent": percent,
		"steps":   finding.Steps, "planLabel": planLabel, "planSteps": planSteps, "frees": describeFrees,
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	// A browser hashes the text after it has turned CRLF, which a checkout may have, into LF.
	style, script := strings.ReplaceAll(pageStyle, "\r\n", "\n"), strings.ReplaceAll(pageScript, "\r\n", "\n")
	p := page{
		Policy: "default-src 'none'; base-uri 'none'; form-action 'none'; style-src " + hashSource(style) +
			"; script-src " + hashSource(script),
		Style: template.CSS(style), Script: template.JS(script),

		Headline: DoctorHeadline(r), Summary: doctorSummary(r), Assumptions: r.Assumptions,
		Caveats: strings.TrimSpace(notChecked(r) + " " + missingInput(r) + " " + aboutBootstrap(r.Causes)),
		AsOf:    "As of " + text.Time(r.Now) + ", by the rules of Kafka " + text.List(r.KafkaVersions, 4),
		Figures: figuresOf(r),
	}
	causes := causeViewsOf(r.Causes, placing(r))
	unfolded := min(len(causes), causesUnfolded)
	p.Causes, p.FoldedCauses, p.MoreCauses = causes[:unfolded], causes[unfolded:], len(r.Causes)-len(causes)
	disks := diskViewsOf(r)
	p.Disks, p.Treemaps = byBroker(disks), disks[:min(len(disks), chartsOnPage)]
	p.MoreDisks, p.MoreTreemaps = len(disks)-len(p.Disks), len(disks)-len(p.Treemaps)
	p.Charts, p.MoreCharts = chartsOf(r)
	p.Timelines, p.MoreTimelines = timelinesOf(r)
	p.Writes = writesChartsOf(r)
	return t.Execute(w, p)
}

func hashSource(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func figuresOf(r *doctor.Report) []figure {
	figures := []figure{
		{Label: "Logs", Value: text.Bytes(r.LogBytes)},
		{"Retention would delete", text.Bytes(r.ReclaimableBytes), markGoes},
		{"Expired, but cannot be deleted yet", text.Bytes(r.BlockedBytes), markBlocked},
	}
	if r.UnknownBytes > 0 {
		figures = append(figures, figure{"Cannot be judged", text.Bytes(r.UnknownBytes), markUnknown})
	}
	if order := fullestFirst(r.Disks); len(order) > 0 && fullness(r.Disks[order[0]]) >= 0 {
		d, name := r.Disks[order[0]], "Disk"
		if len(order) > 1 {
			name = "Fullest disk"
		}
		figures = append(figures,
			figure{Label: name + ", of " + text.Bytes(*d.CapacityBytes), Value: text.Percent(*d.UsedBytes, *d.CapacityBytes)})
	}
	return figures
}

// percent returns a share of 1 as an SVG length. Shapes so placed follow the page's width, and text
// keeps its size.
func percent(share float64) string { return strconv.FormatFloat(100*share, 'f', 2, 64) + "%" }

const (
	causesOnPage   = 200
	causesUnfolded = 10
	placesOnPage   = 10
)

// causeView is a cause as the page lists it.
type causeView struct {
	doctor.Cause
	Place, Where, Brief string
	Why                 string
	Open                bool
	// Others are the first of the findings that are folded into it, and MoreOthers counts the rest.
	Others     []string
	MoreOthers int
}

func causeViewsOf(causes []doctor.Cause, places *Printer) (views []causeView) {
	for i, c := range causes[:min(len(causes), causesOnPage)] {
		view := causeView{
			Cause: c, Place: places.causePlace(c), Brief: firstSentence(c.Finding), Why: messageOf(c.Finding),
			Open: i == 0 && c.Severity != facts.Info, MoreOthers: max(len(c.More)-placesOnPage, 0),
		}
		if c.Path != "" {
			view.Where = placeOf(c.Finding)
		}
		for _, f := range c.More[:len(c.More)-view.MoreOthers] {
			view.Others = append(view.Others, strings.TrimPrefix(placeOf(f)+": ", ": ")+messageOf(f))
		}
		views = append(views, view)
	}
	return views
}
