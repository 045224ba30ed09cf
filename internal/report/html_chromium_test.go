//go:build unix

package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// chromium is one tab of a headless browser, driven by the DevTools protocol over a pipe.
type chromium struct {
	t        *testing.T
	commands *os.File
	replies  *bufio.Reader
	session  string
	sent     int
	// complaints are what the console has shown since the page was opened, and requests what the
	// page has asked for beside itself.
	complaints, requests []string
}

type devToolsMessage struct {
	ID            int
	Method        string
	Params, Error json.RawMessage
	Result        struct {
		TargetID, SessionID string
		Result              struct{ Value json.RawMessage }
		ExceptionDetails    json.RawMessage
	}
}

func startChromium(t *testing.T) *chromium {
	t.Helper()
	cmd := exec.Command(installed(t, "chromium", "chromium-browser", "google-chrome"),
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--remote-debugging-pipe")
	// Not t.TempDir, whose removal fails the test if a child of the browser is still writing.
	profile, err := os.MkdirTemp("", "kseg-chromium")
	require.NoError(t, err)
	if cmd.Args = append(cmd.Args, "--user-data-dir="+profile); os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it refuses to start as root otherwise
	}
	theirCommands, commands, err := os.Pipe()
	require.NoError(t, err)
	replies, theirReplies, err := os.Pipe()
	require.NoError(t, err)
	cmd.ExtraFiles = []*os.File{theirCommands, theirReplies}
	require.NoError(t, cmd.Start())
	theirCommands.Close()
	theirReplies.Close()
	t.Cleanup(func() {
		commands.Close() // the browser then ends by itself
		defer time.AfterFunc(20*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
		replies.Close()
		_ = os.RemoveAll(profile)
	})
	require.NoError(t, replies.SetReadDeadline(time.Now().Add(8*time.Minute)))

	c := &chromium{t: t, commands: commands, replies: bufio.NewReader(replies)}
	target := c.call("Target.createTarget", `{"url":"about:blank"}`).Result.TargetID
	c.session = c.call("Target.attachToTarget", `{"flatten":true,"targetId":`+jsString(target)+`}`).Result.SessionID
	for _, domain := range []string{"Runtime", "Log", "Network"} {
		c.call(domain+".enable", "{}")
	}
	return c
}

func jsString(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

func (c *chromium) call(method, params string) devToolsMessage {
	c.t.Helper()
	c.sent++
	_, err := fmt.Fprintf(c.commands, `{"id":%d,"sessionId":%q,"method":%q,"params":%s}`+"\x00", c.sent, c.session, method, params)
	require.NoError(c.t, err)
	for {
		if m := c.receive(); m.ID == c.sent {
			require.Empty(c.t, string(m.Error)+string(m.Result.ExceptionDetails), "%s %s", method, params)
			return m
		}
	}
}

func (c *chromium) receive() (m devToolsMessage) {
	c.t.Helper()
	data, err := c.replies.ReadBytes(0)
	require.NoError(c.t, err)
	require.NoError(c.t, json.Unmarshal(data[:len(data)-1], &m))
	switch m.Method {
	case "Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown":
		c.complaints = append(c.complaints, string(m.Params))
	case "Network.requestWillBeSent":
		var event struct{ Request struct{ URL string } }
		require.NoError(c.t, json.Unmarshal(m.Params, &event))
		c.requests = append(c.requests, event.Request.URL)
	}
	return m
}

// open shows a page from a file, as the reader of a ticket would.
func (c *chromium) open(t *testing.T, page string) {
	t.Helper()
	address := url.URL{Scheme: "file", Path: filepath.Join(t.TempDir(), "page.html")}
	require.NoError(t, os.WriteFile(address.Path, []byte(page), 0o644))
	c.t, c.complaints, c.requests = t, nil, nil
	c.call("Page.navigate", `{"url":`+jsString(address.String())+`}`)
	for c.eval(`location.href`) != jsString(address.String()) || c.eval(`document.readyState`) != `"complete"` {
		time.Sleep(20 * time.Millisecond)
	}
	require.NotEmpty(t, c.requests, "the page's own request shows that requests are seen")
	c.requests = c.requests[1:]
}

// eval returns the value of an expression as JSON. In it, one and all select elements.
func (c *chromium) eval(expression string) string {
	c.t.Helper()
	const helpers = `var one = (s) => document.querySelector(s), all = (s) => [...document.querySelectorAll(s)];`
	params := `{"returnByValue":true,"awaitPromise":true,"userGesture":true,"expression":` + jsString(helpers+expression) + `}`
	return string(c.call("Runtime.evaluate", params).Result.Result.Value)
}

// texts returns the text of each element that a selector matches.
func (c *chromium) texts(selector string) (texts []string) {
	c.t.Helper()
	require.NoError(c.t, json.Unmarshal([]byte(c.eval(`all(`+jsString(selector)+`).map((e) => e.textContent)`)), &texts))
	return texts
}

// search replaces the text in the filter.
func (c *chromium) search(typed string) {
	c.t.Helper()
	c.eval(`one("#filter").focus(); one("#filter").select()`)
	c.call("Input.insertText", `{"text":`+jsString(typed)+`}`)
}
