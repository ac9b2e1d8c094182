Attribute VB_Name = "Ribbon"
Option Explicit

Public Sub DemandsheetRibbon(control As IRibbonControl)
    Dim python As Bridge
    Set python = New Bridge
    python.Press control.Id
End Sub

' Registers the Function Wizard's help. Excel refuses that while no workbook is showing.
' A compiler constant that is true is 1, so Not Mac would be true on a Mac as well.
Public Sub DemandsheetLoaded(ribbonUI As IRibbonUI)
#If Mac = 0 Then
    Dim alone As Boolean
    On Error Resume Next
    alone = ActiveWorkbook Is Nothing
    If alone Then ThisWorkbook.IsAddin = False
    DescribeFunctions
    If alone Then ThisWorkbook.IsAddin = True
    ThisWorkbook.Saved = True
#End If
End Sub
