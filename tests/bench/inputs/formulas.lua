-- Has LuaJIT compile many small formulas, each of which runs briefly. Usage: formulas.lua COUNT
local ffi = require("ffi")
ffi.cdef([[
int MPI_Init(int *, char ***);
int MPI_Finalize(void);
]])
-- A global, since the library is unloaded when its handle is collected.
library = ffi.load("libmpi.so.40", true)

ffi.C.MPI_Init(nil, nil)
local formula = "local area = 0; for x = 1, 20000 do area = area + %d.25 * x end; return area"
local total = 0
for slope = 1, tonumber(arg[1]) do
    total = total + load(formula:format(slope))()
end
print("result:", total)
ffi.C.MPI_Finalize()
