Attribute VB_Name = "Bridge"
' Every call from Excel to Python. This is a class because a cell of any open workbook can call any function of a
' standard module, and a shape can call any Sub there.
Option Explicit

Private Const ENTRY As String = "demandsheet.excel.entry"
Private Const TITLE As String = "demandsheet"
Private Const REMEDY As String = "Run 'demandsheet addin install' in a terminal, restart Excel, and try again. " & _
                                 "'demandsheet doctor' shows what is wrong."

Private server As Object
Private notes As Collection

#If Mac Then

' Python cannot reach Excel while a macro runs, so it is started in the background and shows its own messages.
Public Sub Press(ByVal button As String)
    Dim bookName As String
    If Not ActiveWorkbook Is Nothing Then bookName = ActiveWorkbook.Name
    On Error GoTo Failed
    AppleScriptTask "demandsheet.applescript", "startPython", InHex(button & vbLf & bookName)
    Exit Sub
Failed:
    MsgBox "Python could not be started. " & REMEDY, vbExclamation, TITLE
End Sub

' Digits and the letters A to F mean nothing to a shell, whatever the workbook is called.
Private Function InHex(ByVal words As String) As String
    Dim position As Long, digits As String
    For position = 1 To Len(words)
        digits = digits & Right$("000" & Hex$(AscW(Mid$(words, position, 1)) And &HFFFF&), 4)
    Next position
    InHex = digits
End Function

Private Sub Connect()
    Err.Raise 1000, Description:="The worksheet functions need Excel for Windows. The buttons work here too."
End Sub

#Else

Public Sub Press(ByVal button As String)
    Dim book As Workbook, files As Variant, outcome As Variant
    Dim calculation As Long, updating As Boolean, events As Boolean, alerts As Boolean

    If Not Application.ActiveProtectedViewWindow Is Nothing Then
        MsgBox "This workbook is in Protected View. Choose Enable Editing, and try again.", vbExclamation, TITLE
        Exit Sub
    End If
    If button = "merge" Then
        files = Application.GetOpenFilename("Workbooks,*.xlsx;*.xlsm;*.xlsb;*.xls;*.ods", 1, "Branch workbooks to merge", , True)
        If Not IsArray(files) Then Exit Sub
    End If

    updating = Application.ScreenUpdating
    events = Application.EnableEvents
    alerts = Application.DisplayAlerts
    Set book = ActiveWorkbook
    If book Is Nothing Then
        Set book = ThisWorkbook
    Else
        calculation = Application.Calculation
    End If

    On Error GoTo Failed
    ' Esc would stop this macro just before it restores the settings. Excel turns the key on again by itself.
    Application.EnableCancelKey = xlDisabled
    ' Or after a minute or two Excel says that it is waiting for an OLE action, and refuses Python's writes meanwhile.
    Application.DisplayAlerts = False
    ' Worksheet functions then recalculate after Python has finished, and not in the middle of its work.
    If calculation <> 0 Then Application.Calculation = xlCalculationManual
    Application.StatusBar = TITLE & ": starting"
    Connect
    server.SetAttr server.Module("xlwings._xlwindows"), "BOOK_CALLER", book
    outcome = server.CallUDF(ENTRY, "press", Array(button, files))

Restore:
    ' Done here as well as in Python, which may have been killed halfway.
    On Error Resume Next
    server.SetAttr server.Module("xlwings._xlwindows"), "BOOK_CALLER", False
    Application.StatusBar = False
    Application.EnableEvents = events
    Application.DisplayAlerts = alerts
    Application.ScreenUpdating = updating
    If calculation <> 0 Then Application.Calculation = calculation
    If Not outcome(1) And (button = "refresh" Or button = "backorders" Or button = "merge") Then RefreshPivots book
    On Error GoTo 0
    If outcome(0) <> "" Then MsgBox outcome(0), IIf(outcome(1), vbExclamation, vbInformation), TITLE
    Exit Sub

Failed:
    outcome = Array("Python did not answer. " & REMEDY & vbLf & vbLf & Left$(Err.Description, 400), True)
    Resume Restore
End Sub

' Those that draw on cells, not on outside sources. This comes after the user's formulas are recalculated, and after
' alerts are back on, so that Excel asks before a pivot table grows over other cells.
Private Sub RefreshPivots(ByVal book As Workbook)
    Dim cache As PivotCache
    On Error Resume Next
    For Each cache In book.PivotCaches
        If cache.SourceType = xlDatabase Then cache.Refresh
    Next cache
End Sub

' Starts Python unless it runs already. The answer is kept, since finding it reads the settings file several times.
Private Sub Connect()
    Dim link As Xlwings, interpreter As String
    If Not server Is Nothing Then Exit Sub
    Set link = New Xlwings
    interpreter = link.GetConfig("INTERPRETER_WIN")
    If interpreter = "" Then Err.Raise 1000, Description:="The add-in has not been told where Python is. " & REMEDY
    If Not link.FileExists(interpreter) Then Err.Raise 1000, Description:=interpreter & " is gone. " & REMEDY
    Set server = link.XLPy()
End Sub

#End If

' A worksheet function's result. Python sends a block whose extra last row starts with the note for DS_WHY.
Public Function Calculate(ByVal functionName As String, ByVal arguments As Variant) As Variant
    Dim position As Long, sent() As Variant, answer As Variant, retried As Boolean
    On Error GoTo Refused
    ReDim sent(0 To UBound(arguments))
    For position = 0 To UBound(arguments)
        sent(position) = Packed(arguments(position))
    Next position

Ask:
    On Error GoTo Refused
    Connect
    On Error GoTo Lost
    answer = server.CallUDF(ENTRY, "calculate", Array(functionName, sent))
    On Error GoTo Refused
    Remember CStr(answer(UBound(answer, 1), 0))
    Calculate = Unpacked(answer)
    Exit Function

Lost:
    ' Python may have been ended since the last call: start it again, once.
    Set server = Nothing
    If Not retried Then
        retried = True
        Resume Ask
    End If
Refused:
    Remember Err.Description
    Calculate = CVErr(xlErrValue)
End Function

Public Function Why(ByVal cell As Range) As String
    On Error Resume Next
    Why = "No DS_ function has been calculated in that cell since Excel started. Select it, then press F2 and Enter."
    Why = notes(Place(cell))
End Function

Private Sub Remember(ByVal note As String)
    Dim key As String
    If TypeName(Application.Caller) <> "Range" Then Exit Sub
    key = Place(Application.Caller)
    If notes Is Nothing Then Set notes = New Collection
    On Error Resume Next
    notes.Remove key
    notes.Add note, key
End Sub

Private Function Place(ByVal cell As Range) As String
    Place = cell.Worksheet.Parent.Name & "/" & cell.Worksheet.Name & "/" & cell.Row & "/" & cell.Column
End Function

' An argument's values, then the sheet, row and column where they start, for Python's messages.
Private Function Packed(Optional ByVal argument As Variant) As Variant
    If IsObject(argument) Then
        Packed = Array(ValuesOf(argument), argument.Worksheet.Name, argument.Row, argument.Column)
    ElseIf IsMissing(argument) Then
        Packed = Array(Empty, "", 1, 1)
    Else
        Packed = Array(argument, "", 1, 1)
    End If
End Function

Private Function ValuesOf(ByVal block As Range) As Variant
    Dim used As Range, shown As Variant, exact As Variant, r As Long, c As Long
    If block.Areas.Count > 1 Then Err.Raise 1000, Description:="An argument has several areas. Give one block of cells."

    ' Whole columns and rows end where the sheet's contents do.
    Set used = block.Worksheet.UsedRange
    If block.Rows.Count = block.Worksheet.Rows.Count Then Set block = block.Resize(used.Row + used.Rows.Count - 1)
    If block.Columns.Count = block.Worksheet.Columns.Count Then Set block = block.Resize(, used.Column + used.Columns.Count - 1)

    ' Value knows dates but rounds currency to four decimals; Value2 does neither.
    shown = block.Value
    exact = block.Value2
    If IsArray(shown) Then
        For r = 1 To UBound(shown, 1)
            For c = 1 To UBound(shown, 2)
                If VarType(shown(r, c)) = vbDate Then exact(r, c) = shown(r, c)
            Next c
        Next r
    ElseIf VarType(shown) = vbDate Then
        exact = shown
    End If
    ValuesOf = exact
End Function

' Python sends every number as a Double, so a Long is the number of an error value.
Private Function Unpacked(ByVal answer As Variant) As Variant
    Dim result() As Variant, r As Long, c As Long
    ReDim result(0 To UBound(answer, 1) - 1, 0 To UBound(answer, 2))
    For r = 0 To UBound(result, 1)
        For c = 0 To UBound(result, 2)
            If VarType(answer(r, c)) = vbLong Then
                result(r, c) = CVErr(answer(r, c))
            Else
                result(r, c) = answer(r, c)
            End If
        Next c
    Next r
    If UBound(result, 1) + UBound(result, 2) = 0 Then
        Unpacked = result(0, 0)
    Else
        Unpacked = result
    End If
End Function
