package cdp

// The parameters of the calls that are in use, each named after its method or what it names.
// https://chromedevtools.github.io/devtools-protocol/ describes them.
type (
	// Target names a tab.
	Target struct {
		ID string `json:"targetId"`
	}
	// Frame names a frame.
	Frame struct {
		ID    string `json:"frameId"`
		World string `json:"worldName,omitempty"`
	}
	// Node names a node, and perhaps the world in which a script will use it.
	Node struct {
		ID      int `json:"backendNodeId"`
		Context int `json:"executionContextId,omitempty"`
	}
	// Request names a paused request, with the answer for it.
	Request struct {
		ID          string       `json:"requestId"`
		ErrorReason string       `json:"errorReason,omitempty"`
		Credentials *Credentials `json:"authChallengeResponse,omitempty"`
	}
	// Credentials answer a challenge.
	Credentials struct {
		Response string `json:"response"`
		Username string `json:"username,omitempty"`
		Password string `json:"password,omitempty"`
	}
	// Download names a download.
	Download struct {
		GUID string `json:"guid"`
	}
	// Script names a script that runs in each new document.
	Script struct {
		ID string `json:"identifier"`
	}
	// NewScript is one to add.
	NewScript struct {
		Source string `json:"source"`
		World  string `json:"worldName"`
	}
	// AutoAttach is for Target.setAutoAttach.
	AutoAttach struct {
		AutoAttach bool `json:"autoAttach"`
		Wait       bool `json:"waitForDebuggerOnStart"`
		Flatten    bool `json:"flatten"`
	}
	// Navigate is for Page.navigate and Target.createTarget.
	Navigate struct {
		URL       string `json:"url"`
		NewWindow bool   `json:"newWindow,omitempty"`
	}
	// HistoryEntry is for Page.navigateToHistoryEntry.
	HistoryEntry struct {
		ID int `json:"entryId"`
	}
	// Enabled turns something on.
	Enabled struct {
		Enabled bool `json:"enabled"`
	}
	// Bypass is for Network.setBypassServiceWorker.
	Bypass struct {
		Bypass bool `json:"bypass"`
	}
	// NetworkBuffers is for Network.enable.
	NetworkBuffers struct {
		Total    int `json:"maxTotalBufferSize"`
		PostData int `json:"maxPostDataSize"`
	}
	// Intercept is for Fetch.enable.
	Intercept struct {
		Auth bool `json:"handleAuthRequests"`
	}
	// DownloadBehavior is for Browser.setDownloadBehavior.
	DownloadBehavior struct {
		Behavior string `json:"behavior"`
		Path     string `json:"downloadPath"`
		Events   bool   `json:"eventsEnabled"`
	}
	// DialogAnswer is for Page.handleJavaScriptDialog.
	DialogAnswer struct {
		Accept bool   `json:"accept"`
		Text   string `json:"promptText,omitempty"`
	}
	// Snapshot is for DOMSnapshot.captureSnapshot.
	Snapshot struct {
		Styles []string `json:"computedStyles"`
	}
	// Screenshot is for Page.captureScreenshot.
	Screenshot struct {
		Format  string `json:"format"`
		Quality int    `json:"quality"`
	}
	// Viewport is for Emulation.setDeviceMetricsOverride.
	Viewport struct {
		Width  int  `json:"width"`
		Height int  `json:"height"`
		Scale  int  `json:"deviceScaleFactor"`
		Mobile bool `json:"mobile"`
	}
	// Function is for Runtime.callFunctionOn. It runs on an object, or else in a context.
	Function struct {
		Declaration string     `json:"functionDeclaration"`
		Object      string     `json:"objectId,omitempty"`
		Context     int        `json:"executionContextId,omitempty"`
		Arguments   []Argument `json:"arguments"`
		ByValue     bool       `json:"returnByValue"`
		Await       bool       `json:"awaitPromise"`
		Gesture     bool       `json:"userGesture"`
	}
	// Argument is any JSON value.
	Argument struct {
		Value any `json:"value"`
	}
	// Files is for DOM.setFileInputFiles.
	Files struct {
		Node  int      `json:"backendNodeId"`
		Paths []string `json:"files"`
	}
	// Mouse is for Input.dispatchMouseEvent.
	Mouse struct {
		Type   string  `json:"type"`
		X      float64 `json:"x"`
		Y      float64 `json:"y"`
		Button string  `json:"button,omitempty"`
		Clicks int     `json:"clickCount,omitempty"`
		DeltaX float64 `json:"deltaX"`
		DeltaY float64 `json:"deltaY"`
	}
	// Key is for Input.dispatchKeyEvent.
	Key struct {
		Type string `json:"type"`
		Key  string `json:"key"`
		Code int    `json:"windowsVirtualKeyCode,omitempty"`
		Text string `json:"text,omitempty"`
	}
)
