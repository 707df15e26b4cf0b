// A rater may reach the last page with answers still unsent, if the study closed while they were offline.
const { token, trialUrl, outbox } = document.getElementById("ending").dataset;
const { Outbox } = await import(outbox);
new Outbox({ token, trialUrl }).flush();
