const steps = [...document.querySelectorAll(".step")];
const stage = document.getElementById("stage");
let at = 0;

function mark(name, keys) {
	for (const old of stage.querySelectorAll("." + name)) old.classList.remove(name);
	return keys.split(" ").filter(Boolean).flatMap(key => {
		const [part, state] = key.split(":");
		const shape = stage.querySelector('[data-part="' + part + '"] .' + state);
		shape?.classList.add(name);
		return shape ? [shape] : [];
	});
}

// reveal scrolls a pane, and not the page, until an element in it can be seen.
function reveal(pane, element) {
	const outer = pane.getBoundingClientRect(), inner = element.getBoundingClientRect();
	if (inner.top < outer.top + 40 || inner.bottom > outer.bottom - 40) {
		pane.scrollTop += inner.top - outer.top - outer.height / 3;
	}
}

function show(index) {
	at = Math.max(0, Math.min(steps.length - 1, index));
	const step = steps[at];
	for (const old of document.querySelectorAll(".current")) old.classList.remove("current");
	step.classList.add("current");
	document.querySelector('[data-step="' + step.id + '"]')?.classList.add("current");
	reveal(step.closest(".traces"), step);
	if (!stage) return;
	mark("lit", step.dataset.lit);
	const newest = mark("entered", step.dataset.entered).at(-1);
	if (newest) reveal(stage, newest);
}

if (steps.length) {
	steps.forEach((step, index) => {
		step.onclick = () => show(index);
		const row = document.querySelector('[data-step="' + step.id + '"]');
		if (row) row.onclick = step.onclick;
	});
	document.onkeydown = event => {
		const to = {ArrowLeft: at - 1, k: at - 1, ArrowRight: at + 1, j: at + 1, Home: 0, End: steps.length - 1}[event.key];
		if (to === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
		event.preventDefault();
		show(to);
	};
	show(0);
}
