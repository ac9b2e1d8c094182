Attribute VB_Name = "Ribbon"
Option Explicit

Public Sub DemandsheetRibbon(control As IRibbonControl)
    Dim python As Bridge
    Set python = New Bridge
    python.Press control.Id
End Sub

' Registers the Function Wizard's help. Excel refuses that while no workbook is showing.
Public Sub DemandsheetLoaded(ribbonUI As IRibbonUI)
#If Not Mac Then
    Dim alone As Boolean
    alone = ActiveWorkbook Is Nothing
    On Error Resume Next
    If alone Then ThisWorkbook.IsAddin = False
    DescribeFunctions
    If alone Then ThisWorkbook.IsAddin = True
    ThisWorkbook.Saved = True
#End If
End Sub
