// This page answers a POST, which Back and reload would ask to send again. They fetch its address instead, or another.
"use strict";

history.replaceState(history.state, "", document.currentScript.dataset.address ?? location.href);
