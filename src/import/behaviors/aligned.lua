-- Adds a particle's heading to the rotation that a timeline has just given it.
local function add_heading(p) p.rotation += p.heading end

local aligned = fx.behavior { name = "aligned", attrs = { heading = 0 }, spawn = add_heading, update = add_heading }
