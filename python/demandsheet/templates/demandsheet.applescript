-- Excel for Mac runs this outside its sandbox when a demandsheet button is pressed.
-- It starts the Python that `demandsheet addin install` recorded, in the background, and returns at once.

on startPython(request)
	set interpreter to do shell script "/usr/bin/head -n 1 \"$HOME/.demandsheet/demandsheet.conf\" | /usr/bin/cut -d '\"' -f 4"
	set pressing to quoted form of interpreter & " -I -m demandsheet.excel " & quoted form of request
	set warning to "display alert \"demandsheet\" message \"Python stopped. Run demandsheet doctor in a terminal.\""
	do shell script "(" & pressing & " || /usr/bin/osascript -e " & quoted form of warning & ") >/dev/null 2>&1 &"
	return ""
end startPython
