//go:build unix

package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kseg/kseg/internal/text"
	"github.com/kseg/kseg/segment/facts"
	"github.com/kseg/kseg/segment/inspect"
)

func TestPageInABrowser(t *testing.T) {
	browser := startChromium(t)
	for name, check := range map[string]func(*testing.T, *chromium){
		"demo": checkDemoPage, "odd names": checkOddNames, "10,000 partitions": checkLargePage, "policy": checkPolicy,
		"cluster": checkClusterPage,
	} {
		t.Run(name, func(t *testing.T) {
			check(t, browser)
			assert.Empty(t, browser.complaints)
			assert.Empty(t, browser.requests)
		})
	}
}

func checkDemoPage(t *testing.T, c *chromium) {
	r := diagnosisOfDemo(t, 640<<10)
	c.open(t, rendered(t, HTML, r))
	assert.Equal(t, []string{DoctorHeadline(r)}, c.texts("h1"))
	assert.Len(t, c.texts(".cause"), len(r.Causes))
	assert.Len(t, c.texts("#forecast .level"), 3)
	assert.Equal(t, []string{"gps-pings", "clickstream", "orders"}, c.texts(".writes h3"))
	assert.Len(t, c.texts(".row"), r.Partitions)
	assert.Equal(t, "gps-pings-1", c.texts(".row .name")[0])
	assert.Equal(t, []string{"!"}, c.texts(".row:first-child .sign"))
	assert.Equal(t, "true", c.eval(`one(".row .blocked").getBoundingClientRect().width > 3`))

	c.eval(`navigator.clipboard.writeText = async (text) => { window.copied = text; }; one(".command button").click()`)
	assert.JSONEq(t, jsString(r.Causes[0].Plans[0].Steps[0].Command), c.eval(`window.copied`))

	c.eval(`new Promise((done) => { one(".row").addEventListener("toggle", () => done()); one(".row summary").click(); })`)
	assert.Contains(t, c.texts(".row td"), "future-timestamp")

	c.eval(`one('[data-topic="gps-pings"]').dispatchEvent(new Event("click"))`)
	assert.Equal(t, "true", c.eval(`all(".row").length > 0 && all(".row .name").every((e) => e.textContent.startsWith("gps-pings-"))`))

	for media, paper := range map[string]string{"screen": `"rgb(20, 23, 29)"`, "print": `"rgb(255, 255, 255)"`} {
		c.call("Emulation.setEmulatedMedia", `{"media":"`+media+`","features":[{"name":"prefers-color-scheme","value":"dark"}]}`)
		assert.Equal(t, paper, c.eval(`getComputedStyle(document.body).backgroundColor`), media)
	}
	c.call("Emulation.setEmulatedMedia", `{}`)
	assert.Equal(t, "0", c.eval(`dispatchEvent(new Event("beforeprint")); all(".cause:not([open])").length`))
}

// checkClusterPage has three brokers with two disks each, of which one is full.
func checkClusterPage(t *testing.T, c *chromium) {
	snap := &facts.Snapshot{Detail: facts.DetailSurvey}
	for id := range int32(3) {
		broker := facts.Broker{ID: new(id + 1)}
		for device := range uint64(2) {
			dir := blockedTopics(t, 2, fmt.Sprint("topic-", id, "-", device)).Brokers[0].Dirs[0]
			used := int64(200+200*id+400*int32(device)) << 10
			dir.Locked = true
			dir.FileSystem = &facts.FileSystem{Device: device, TotalBytes: 1000 << 10, UsedBytes: used, AvailableBytes: 1000<<10 - used}
			broker.Dirs = append(broker.Dirs, dir)
		}
		snap.Brokers = append(snap.Brokers, broker)
	}
	page := rendered(t, HTML, diagnosisOf(t, snap, inspect.Options{}))
	c.open(t, page)
	assert.Equal(t, []string{"Broker 1", "Broker 1", "Broker 2", "Broker 2", "Broker 3", "Broker 3"}, c.texts(".disk b"))
	assert.Regexp(t, "^100% full", c.texts(".disk .use.error")[0])
	assert.Equal(t, `["topic-2-1"]`, c.eval(`all("#treemap [data-topic]").map((e) => e.dataset.topic)`))
	assert.Len(t, c.texts("#treemaps .treemap"), 5)
	for _, width := range []int{1280, 360} {
		c.call("Emulation.setDeviceMetricsOverride", fmt.Sprintf(`{"width":%d,"height":900,"deviceScaleFactor":1,"mobile":false}`, width))
		assert.Equal(t, "true", c.eval(`document.documentElement.scrollWidth <= innerWidth`), width)
		assert.Equal(t, "true", c.eval(`all(".severity").every((e) => (e.textContent = "warning") && e.offsetHeight < 24 && e.scrollWidth <= e.clientWidth)`), width)
	}
	c.call("Emulation.clearDeviceMetricsOverride", `{}`)
}

func checkOddNames(t *testing.T, c *chromium) {
	c.open(t, rendered(t, HTML, diagnosisOf(t, blockedTopics(t, 1, oddNames...), inspect.Options{Capacity: 1 << 20})))
	rows, causes, tiles := c.texts(".row .name"), c.texts(".cause summary b"), strings.Join(c.texts(".tile > title"), "\n")
	for _, name := range oddNames {
		assert.Contains(t, rows, text.Safe(name)+"-0")
		assert.Contains(t, causes, text.Safe(name)+"-0")
		assert.Contains(t, tiles, text.Safe(name)+": ")
	}
	assert.Equal(t, "[2,0,false]", c.eval(`[all("script").length, all("img, [onclick], [onerror]").length, "acted" in window]`))
	c.search("--from")
	assert.Equal(t, []string{"--from-beginning-0"}, c.texts(".row .name"))
}

func checkLargePage(t *testing.T, c *chromium) {
	page := rendered(t, HTML, diagnosisOf(t, blockedTopics(t, 20, numberedTopics(500)...), inspect.Options{Capacity: 1 << 30}))
	t.Logf("the page has %s", text.Bytes(int64(len(page))))
	assert.Less(t, len(page), 10<<20)
	c.open(t, page)
	assert.Equal(t, []string{"Partitions 1 to 50 of 10,000."}, c.texts("#status"))
	assert.Equal(t, "true", c.eval(`all("*").length < 20000`))
	assert.Len(t, c.texts("#findings > .cause"), causesUnfolded)
	assert.Len(t, c.texts(".cause"), causesOnPage)
	c.eval(`one("#next").click()`)
	assert.Equal(t, "topic0002-10", c.texts(".row .name")[0])

	c.search("TOPIC0499-19")
	assert.Equal(t, []string{"topic0499-19"}, c.texts(".row .name"))
	assert.Len(t, c.texts(".row .sign"), 1)
	c.eval(`one("#kind").value = "unknown"; one("#kind").dispatchEvent(new Event("input"))`)
	assert.Equal(t, []string{"No partition matches."}, c.texts("#status"))
}

// checkPolicy also shows that a complaint of the browser reaches the test.
func checkPolicy(t *testing.T, c *chromium) {
	page := rendered(t, HTML, diagnosisOf(t, blockedTopics(t, 1, "t"), inspect.Options{}))
	c.open(t, strings.Replace(page, "<main>", "<main><script>window.acted = 1</script>", 1))
	assert.Equal(t, "false", c.eval(`"acted" in window`))
	require.Len(t, c.complaints, 1)
	assert.Contains(t, c.complaints[0], "Content Security Policy")
	c.complaints = nil
}
