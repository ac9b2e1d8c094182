-- Excel for Mac runs this outside its sandbox when a demandsheet button is pressed.
-- It starts the Python that `demandsheet addin install` recorded, in the background, and returns at once.
-- Each variable's name has two words, since many single ones, such as "warning", are AppleScript's own.

on startPython(hexRequest)
	set pythonPath to do shell script "/usr/bin/head -n 1 \"$HOME/.demandsheet/demandsheet.conf\" | /usr/bin/cut -d '\"' -f 4"
	set pressCommand to quoted form of pythonPath & " -I -m demandsheet.excel " & quoted form of hexRequest
	set remedyText to "Python stopped. Check that Excel is allowed under System Settings, Privacy & Security, Automation. Then run demandsheet doctor in a terminal."
	set alertScript to "display alert \"demandsheet\" message \"" & remedyText & "\""
	do shell script "(" & pressCommand & " || /usr/bin/osascript -e " & quoted form of alertScript & ") >/dev/null 2>&1 &"
	return ""
end startPython
