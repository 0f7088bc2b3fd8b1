import "./images.js";
import "./classes.js";
import "./controls.js";
import "./guidance.js";
import "./tasks.js";
import "./uploads.js";
import { follow } from "./project.js";

follow();
